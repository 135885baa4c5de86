#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trace/code/jit_code_log.h"
#include "trace/code/script_positions.h"
#include "trace/model/trace.h"
#include "trace/trackers/observation.h"

namespace tracelode {

// Names the generated code of one process, at any time, from all that has been reported so far.
class LiveCodeResolver {
 public:
  struct Answer {
    FrameIndex frame;  // None if the code is not known.
    bool is_ambiguous = false;
    bool is_untimed = false;
    FrameIndex inlined;  // The innermost function that was inlined there, if any.
  };

  // Copies the texts of the name. Returns false for an impossible size.
  bool Add(JitCode code);
  // From a source that reports every change as it happens, and has done so during `watched`, at
  // whose end this one came. Returns false for an impossible size.
  bool AddExact(Observation observation, TimeRange watched, AddressRange addresses,
                const JitName& name);
  // The first of those after `time`.
  TimeNs NextExactChange(TimeNs time) const;
  void Move(TimeNs time, uint64_t from, AddressRange to);
  // A module was loaded where generated code had been.
  void Cover(TimeNs time, AddressRange addresses) { covers_.push_back({time, addresses}); }
  // Of anonymous executable memory. One may be V8's copy of its builtins, which it does not report.
  void NoteRegion(AddressRange addresses);
  // Keeps a file open for the code that refers to it.
  const JitCodeFile* Keep(std::unique_ptr<JitCodeFile> source);
  // Until it makes its own, a forked process runs the code that its parent had.
  void Inherit(std::shared_ptr<LiveCodeResolver> parent, TimeNs time);

  Answer Name(uint64_t address, TimeNs time, Trace& trace);
  // For an address that ran at some unknown moment in `time`. None if several functions were there.
  FrameIndex NameDuring(uint64_t address, TimeRange time, Trace& trace);

  // Whether the process itself has reported any code.
  bool has_any() const { return !timed_.empty() || !untimed_.empty(); }
  bool has_timed() const { return !timed_.empty(); }
  bool empty() const { return !has_any() && !parent_; }
  // A source that reports through a buffer can be any time behind.
  bool may_lag() const { return may_lag_; }
  void set_may_lag() { may_lag_ = true; }
  // Reports that came after an answer which they might have changed.
  uint64_t late_report_count() const { return late_report_count_; }

 private:
  JitCodeLog::Found Find(uint64_t address, TimeNs time);
  // The address in V8's own builtins that one in their copy stands for.
  std::optional<uint64_t> InOriginalBuiltins(uint64_t address) const;
  Answer FramesIn(JitCode& code, uint64_t address, Trace& trace);
  void AddFunctionOf(JitCode& code, Trace& trace);
  bool IsCovered(const JitCode& code, uint64_t address, TimeNs time) const;
  std::string_view Copy(std::string_view text);

  Arena<char> texts_;
  std::vector<std::unique_ptr<JitCodeFile>> code_files_;
  std::vector<std::pair<TimeNs, AddressRange>> covers_;
  std::vector<TimeNs> exact_changes_;  // In order.
  ScriptPositions positions_;
  AddressRange builtins_ = {UINT64_MAX, 0};
  std::vector<AddressRange> possible_copies_;
  JitCodeLog timed_;
  JitCodeLog untimed_;
  TimeNs timed_until_ = kBeforeTrace;
  TimeNs answered_until_ = kBeforeTrace;
  uint64_t late_report_count_ = 0;
  std::shared_ptr<LiveCodeResolver> parent_;
  TimeNs fork_time_ = 0;
  bool may_lag_ = false;
};

}  // namespace tracelode
