#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>

#include "base/archive/inflate.h"
#include "base/io/byte_source.h"

namespace tracelode {

// Passes the first file of a CAB archive to `sink`. Symbol stores keep one file in each.
StreamEnd ExpandCabinet(const ByteSource& cabinet, const ByteSink& sink);

// The file operations that the C libraries for cabinets call back. Exceptions must not unwind
// through those, so they are kept until the end.
class CabinetTransfer {
 public:
  struct Cursor {
    CabinetTransfer* transfer;
    int64_t position = 0;
  };

  CabinetTransfer(const ByteSource& cabinet, const ByteSink& sink)
      : cabinet_(cabinet), sink_(sink) {}

  // These two return -1 on failure.
  int Read(Cursor& cursor, void* buffer, size_t size) {
    return Guard([&] {
      const Bytes read = cabinet_.ReadInto(cursor.position, {static_cast<uint8_t*>(buffer), size});
      cursor.position += static_cast<int64_t>(read.size());
      return static_cast<int>(read.size());
    });
  }
  int Write(const void* buffer, size_t size) {
    return Guard([&] {
      was_stopped_ = !sink_({static_cast<const uint8_t*>(buffer), size});
      return was_stopped_ ? -1 : static_cast<int>(size);
    });
  }

  void Seek(Cursor& cursor, int64_t distance, int origin) const {
    if (origin == SEEK_SET) cursor.position = 0;
    if (origin == SEEK_END) cursor.position = static_cast<int64_t>(cabinet_.size());
    cursor.position = std::max<int64_t>(cursor.position + distance, 0);
  }

  StreamEnd Finish(bool is_complete) const {
    if (failure_) std::rethrow_exception(failure_);
    if (was_stopped_) return StreamEnd::kStopped;
    return is_complete ? StreamEnd::kComplete : StreamEnd::kDamaged;
  }

 private:
  template <typename Call>
  int Guard(const Call& call) {
    try {
      return call();
    } catch (...) {
      failure_ = std::current_exception();
      return -1;
    }
  }

  const ByteSource& cabinet_;
  const ByteSink& sink_;
  bool was_stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace tracelode
