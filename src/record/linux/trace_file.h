#pragma once

#include <optional>
#include <span>
#include <string>

#include "formats/tlode/tlode_writer.h"
#include "record/linux/system_call.h"

namespace tracelode::record {

// The .tlode file of a recording. It is written in place, so that it holds what has been saved
// however the recorder ends.
class TraceFile : private Output {
 public:
  // Leaves an existing file as it is until the first Save(), and removes a new one without it.
  // Throws an Error.
  explicit TraceFile(std::string path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() override;

  // These do nothing after a failure.
  void Save(const Trace& trace, std::span<const StackCorrection> corrections);
  void Finish();
  void BeginCpuStacks(const StackTree& stacks) { writer_.BeginCpuStacks(stacks); }
  void ReleaseEvents(Trace& trace) { writer_.ReleaseEvents(trace); }
  void ReleaseMemoryEvents(Trace& trace) { writer_.ReleaseMemoryEvents(trace); }

  const std::optional<std::string>& failure() const { return failure_; }
  FrameSet SavedFrames() const { return writer_.WrittenFrames(); }
  uint64_t size() const { return size_; }

 private:
  void Write(std::string_view text) override { unwritten_ += text; }
  void Flush() override;

  std::string path_;
  Descriptor file_;
  bool is_new_ = false;
  bool is_begun_ = false;
  uint64_t size_ = 0;
  std::string unwritten_;
  std::optional<std::string> failure_;
  tlode::Writer writer_;
};

}  // namespace tracelode::record
