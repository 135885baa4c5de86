#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "formats/tlode/tlode_writer.h"
#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// The .tlode file of a recording. It is written in place, so that it holds what has been saved
// however the recorder ends.
class TraceFile : private Output {
 public:
  // Leaves an earlier trace in place until the first Save(), and removes a new file without it.
  // Throws an Error.
  explicit TraceFile(const std::string& path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() override;

  // These do nothing after a failure.
  void Save(const Trace& trace, const LateChanges& changes);
  void Finish();
  // For a recording that is held in memory. Now and then, a child process writes the trace that
  // `make` gives in place of the file's content. The first Save() replaces that.
  void SaveDraft(const std::function<Trace()>& make);
  // Returns false, and does nothing, if there was none.
  bool GiveWayToEarlierTrace();
  void BeginCpuStacks(const StackTree& stacks) { writer_.BeginCpuStacks(stacks); }
  void ReleaseEvents(Trace& trace, bool keeps_cpu_events) {
    writer_.ReleaseEvents(trace, keeps_cpu_events);
  }

  const std::optional<std::string>& failure() const { return failure_; }
  FrameSet SavedFrames() const { return writer_.WrittenFrames(); }
  uint64_t size() const { return size_; }

 private:
  void Write(std::string_view text) override { unwritten_ += text; }
  void Flush() override;
  void Open();
  void Begin();
  // Returns whether no draft is being written.
  bool ReapDraftWriter(int wait_options);

  std::string path_;
  Descriptor file_;
  bool is_new_ = false;
  bool is_begun_ = false;
  bool has_set_aside_ = false;
  pid_t draft_writer_ = 0;
  uint64_t next_draft_at_ = 0;  // On the monotonic clock.
  uint64_t size_ = 0;
  std::string unwritten_;
  std::optional<std::string> failure_;
  tlode::Writer writer_;
};

}  // namespace tracelode::record
