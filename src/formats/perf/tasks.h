#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "formats/perf/code_mappings.h"
#include "formats/perf/cpu_account.h"
#include "formats/perf/frame_namer.h"
#include "formats/perf/generated_rules.h"
#include "trace/code/live_code_resolver.h"
#include "unwind/stack_walker.h"

namespace tracelode::perf {

// One program in one process. An exec begins another.
struct ProcessState {
  OsId pid = kUnknownOsId;
  ProcessIndex index;
  TimeNs begin = kBeforeTrace;
  bool has_ended = false;
  std::vector<OsId> tids;  // Of its living threads.

  CodeMappings space;
  bool awaits_program = false;  // The next file that it maps is its program.
  bool generates_code = false;
  bool has_run_generated_code = false;
  bool has_jitdump = false;
  bool has_call_probe = false;
  int64_t resident_bytes = 0;     // When last read.
  bool is_instrumented = false;   // It reports through tracelode.h.
  uint64_t replaced_modules = 0;  // How often other code has come to a module's addresses.
  std::shared_ptr<LiveCodeResolver> jit_names = std::make_shared<LiveCodeResolver>();
  std::shared_ptr<FrameNamer> frame_namer;  // Null for most.
  // The frames in which the C library starts a thread, innermost first, from whole stacks.
  std::vector<std::vector<unwind::WalkedFrame>> thread_starts;
  GeneratedRules generated_rules;
  // Python's trampolines may keep no frame pointer, and return right after their one call.
  bool has_trampolines = false;
  HashMap<uint64_t, std::optional<unwind::FrameRule>> rules_outside_frames;
  TimeNs rules_since = 0;
};

// A stretch off the CPU that has not ended yet.
struct OpenWait {
  TimeNs begin = 0;
  bool is_preempted = false;
  bool is_of_new_thread = false;
  bool predates_recording = false;
  std::shared_ptr<PendingStack> stack;
  // The stack was read while the thread seemed to wait. It counts if the wait lasted until then.
  std::optional<TimeNs> inspected_at;
};

struct ThreadState {
  OsId tid = kUnknownOsId;
  ThreadIndex index;
  std::shared_ptr<ProcessState> process;
  bool has_ended = false;
  StringIndex kernel_name;  // New threads inherit it. A runtime may give the row a fuller one.

  std::optional<OpenWait> wait;
  std::shared_ptr<PendingStack> switch_stack;  // For the wait that is about to begin.
  std::shared_ptr<PendingStack> call_stack;    // For the system call that it is in.
  // Waits that have ended, and may be part of a timed call that has not.
  std::vector<std::pair<Wait, std::shared_ptr<PendingStack>>> held_waits;
  TimeNs seen_at = kBeforeTrace;  // By the latest sample or timed call, or at its end.
  CpuAccount account;

  // Up to when no call that is still to be reported is likely to reach back. Without a sign of
  // life, it may be in one long call. After one, it may be in a library function's own code.
  TimeNs OutOfCallsUntil(TimeNs now) const {
    constexpr TimeNs kLongestCall = 5 * kSecond;
    constexpr TimeNs kUsualDelay = 200 * kMillisecond;
    if (!process->has_call_probe) return now - kUsualDelay;
    return std::clamp(seen_at, now - kLongestCall, now - kUsualDelay);
  }
};

// The processes and threads that exist now, and their rows. It takes events in time order.
class Tasks {
 public:
  using EndHandler = std::function<void(TimeNs, ThreadState&)>;

  Tasks(Trace& trace, EndHandler on_thread_end)
      : trace_(trace), on_thread_end_(std::move(on_thread_end)) {}

  // These two make a nameless one if the id is new. After its end, an id keeps its meaning until
  // it is reused, because events still follow.
  const std::shared_ptr<ProcessState>& Process(OsId pid);
  ThreadState& Thread(OsId pid, OsId tid);
  std::shared_ptr<ProcessState> FindProcess(OsId pid) const;
  ThreadState* FindThread(OsId tid);

  // These two return the process if it is new.
  std::shared_ptr<ProcessState> Fork(TimeNs time, const TaskRecord& task);
  std::shared_ptr<ProcessState> Exec(TimeNs time, const TaskRecord& task);
  void Exit(TimeNs time, const TaskRecord& task);
  void Rename(const TaskRecord& task);
  void Map(TimeNs time, ProcessState& process, CodeMapping mapping);

  // Those that have not ended.
  template <typename Visit>
  void ForEachThread(const Visit& visit) {
    for (const auto& [tid, thread] : living_) visit(*thread);
  }

 private:
  const std::shared_ptr<ProcessState>& StartProcess(TimeNs time, OsId pid);
  ThreadState& StartThread(TimeNs time, const std::shared_ptr<ProcessState>& process, OsId tid);
  void Name(ThreadState& thread, StringIndex name);
  void EndThread(TimeNs time, ThreadState& thread);
  void EndProcess(TimeNs time, ProcessState& process);
  void NameAfterProgram(const ProcessState& process, std::string_view path);

  Trace& trace_;
  EndHandler on_thread_end_;
  HashMap<OsId, std::shared_ptr<ProcessState>> processes_;
  HashMap<OsId, std::unique_ptr<ThreadState>> threads_;
  std::map<OsId, ThreadState*> living_;
};

}  // namespace tracelode::perf
