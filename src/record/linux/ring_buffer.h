#pragma once

#include <cstdint>
#include <vector>

#include "base/byte_reader.h"
#include "record/linux/system_call.h"

namespace tracelode::record {

// One of the kernel's buffers of perf_event records, which are read where they lie.
class RingBuffer {
 public:
  // `size` is a power of two. See is_mapped().
  RingBuffer(Descriptor event, size_t size);

  bool is_mapped() const { return !memory_.bytes().empty(); }
  const Descriptor& event() const { return event_; }

  // Takes note of the records that the kernel has written by now.
  void Refresh();
  // The oldest of those; empty if there is none. It is valid until Pop().
  Bytes Front();
  void Pop(Bytes front);

 private:
  Descriptor event_;
  SharedMemory memory_;
  Bytes data_;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  std::vector<uint8_t> joined_;  // A record that wraps around.
};

}  // namespace tracelode::record
