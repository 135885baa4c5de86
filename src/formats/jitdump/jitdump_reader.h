#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/io/byte_source.h"
#include "trace/code/live_code_resolver.h"

namespace tracelode::jitdump {

bool StartsLikeJitdump(Bytes head);
// Whether it is a path that ends in "jit-PID.dump", or in JavaScriptCore's "jit-TID-PID.dump".
bool IsJitdumpPath(std::string_view path);

// Reads a jitdump, also while it is being written.
class Reader {
 public:
  // `origin` is the monotonic clock at the trace's start. Without one, the times are ignored.
  Reader(SharedSource file, std::optional<uint64_t> origin)
      : file_(std::move(file)), origin_(origin) {}

  using UnwindingListener = std::function<void(AddressRange code, Bytes eh_frame)>;
  void set_unwinding_listener(UnwindingListener listener) { on_unwinding_ = std::move(listener); }

  // Adds what the file has gained.
  void Read(LiveCodeResolver& names);

  // The time of the first record, as the file has it.
  std::optional<uint64_t> FirstTimestamp() const;
  bool is_from_v8() const { return is_from_v8_; }
  // Whether the last record is incomplete, and gave no name.
  bool is_cut() const { return is_cut_; }
  uint64_t malformed_records() const { return malformed_records_; }

 private:
  bool ReadHeader(LiveCodeResolver& names);
  // `record` may lack its end. Returns whether it was enough.
  bool ReadRecord(Bytes record, LiveCodeResolver& names);
  bool ReadLoad(Bytes record, uint64_t timestamp, LiveCodeResolver& names);
  TimeRange TimesOf(uint64_t timestamp) const;

  SharedSource file_;
  std::optional<uint64_t> origin_;
  const JitCodeFile* code_file_ = nullptr;
  uint64_t position_ = 0;
  uint64_t seen_size_ = 0;
  bool is_from_v8_ = false;
  bool is_unreadable_ = false;
  bool is_cut_ = false;
  uint64_t malformed_records_ = 0;
  UnwindingListener on_unwinding_;
  // The unwinding rules and the line table that precede a load.
  std::vector<uint8_t> eh_frame_;
  uint64_t lines_position_ = 0;
  uint64_t lines_address_ = 0;
};

}  // namespace tracelode::jitdump
