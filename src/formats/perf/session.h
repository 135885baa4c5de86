#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/perf/call_queue.h"
#include "formats/perf/cpu_ledger.h"
#include "formats/perf/event_queue.h"
#include "formats/perf/page_faults.h"
#include "formats/perf/stack_builder.h"
#include "formats/perf/stack_problems.h"
#include "formats/perf/tasks.h"
#include "formats/perf/waits.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::perf {

constexpr std::string_view kKernelPath = "[kernel]";
// The start of the path by which the instrumentation library announces itself.
constexpr std::string_view kLibraryChannel = "/memfd:tracelode-channel-";

// Told about the things that a session's records point to but do not hold.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;
  virtual void OnProcessStart(const std::shared_ptr<ProcessState>& /*process*/) {}
  virtual void OnProcessEnd(const std::shared_ptr<ProcessState>& /*process*/) {}
  virtual void OnLibraryMapping(const std::shared_ptr<ProcessState>& /*process*/) {}
  // Of a program or library.
  virtual void OnModuleMapping(const std::shared_ptr<ProcessState>& /*process*/,
                               const CodeMapping& /*mapping*/) {}
  // Of generated code, or of a file that a runtime maps only to announce it.
  virtual void OnRuntimeMapping(TimeNs /*time*/, const std::shared_ptr<ProcessState>& /*process*/,
                                const MappingRecord& /*mapping*/) {}
};

struct SessionSetup {
  SessionObserver* observer = nullptr;
  BinarySearch find_binary;
  MemoryReader read_memory;
  size_t review_frames = 0;           // See EventQueue.
  std::optional<VmSource> vm_source;  // Otherwise it is known by the first tracepoint.
  std::optional<Sampling> sampling;   // Only if all switches are recorded too.
  bool keeps_waits = true;
  bool has_faults = false;
};

// A call of the C library, as the call probe reports it.
struct TimedCall {
  TimeRange time;
  uint16_t cpu = 0;       // Its thread is the one that runs there now.
  TimeNs stands_for = 0;  // The time in such calls that it represents.
  std::string_view function;
  uint64_t function_address = 0;
  std::span<const uint64_t> return_addresses;
  bool is_whole = false;
};

// Turns perf_event records into a trace, for the recorder and for perf.data alike. It takes them in
// time order; kBeforeTrace is for descriptions of what was there already.
class Session {
 public:
  Session(Trace& trace, const SessionSetup& setup);

  void Handle(TimeNs time, const EventLayout& layout, const RecordOrigin& origin, Bytes record);
  void Map(TimeNs time, const MappingRecord& mapping);
  // Its `file_offset` is the address that offsets count from.
  void MapKernel(const MappingRecord& mapping);
  void CountLoss(TimeNs time, EventRole role, uint64_t count);
  // After a loss: a thread may have run in between, so no wait that spans it is known to be one.
  void ForgetSwitches();
  // For a process whose record was lost.
  void AssumeFork(TimeNs time, OsId pid, OsId parent_pid);
  void AddTimedCall(const TimedCall& call);
  void AddMarker(TimeRange time, ThreadIndex thread, std::string_view provider,
                 std::string_view name);
  void AddMarker(TimeRange time, const MarkerEvent& event);
  // Those that begin from `time` on are dropped.
  void EndMarkers(TimeNs time) { markers_end_ = time; }

  // Gives the thread's open wait a stack, which was read from its memory just before `time`.
  void AddInspection(TimeNs time, ThreadState& thread, const unwind::ThreadSnapshot& snapshot);

  // Passes on the waits and the CPU time that no timed call can name any more.
  void Settle(TimeNs now);
  // Passes on all of them, and cuts the waits that are still open.
  void Stop(TimeNs time);
  // Gecko's profiler has given script stacks, and whole ones for a sample of each of `mended`.
  void NoteGeckoStacks(std::span<const ProcessIndex> mended);
  // `cause` must outlive the session.
  void ExplainUnnamedCode(ProcessIndex process, const ProblemKind& cause) {
    stack_problems_.HintsOf(process).cause = &cause;
  }
  void ReportProblems(ProblemList& problems) const;

  Tasks& tasks() { return tasks_; }
  // Null while no virtual-memory calls are expected.
  CallQueue* calls() { return calls_ ? &*calls_ : nullptr; }
  // Null without a Sampling.
  CpuLedger* ledger() { return ledger_ ? &*ledger_ : nullptr; }
  // Null unless they are recorded.
  PageFaults* faults() { return faults_ ? &*faults_ : nullptr; }
  StackBuilder& stacks() { return stacks_; }
  EventQueue& events() { return events_; }
  const Binaries& binaries() const { return binaries_; }

 private:
  // These return whether the record made sense.
  bool HandleSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                    Bytes record);
  bool HandleCall(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                  const SampleRecord& sample);
  bool HandleTask(TimeNs time, const RecordOrigin& origin, Bytes record);
  void HandleFault(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                   const SampleRecord& sample);
  void HandleCpuTimer(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                      const SampleRecord& sample);
  std::optional<CodeMapping> ModuleCodeOf(const MappingRecord& mapping,
                                          const ProcessState& process);
  void MapGeneratedCode(TimeNs time, const MappingRecord& mapping,
                        const std::shared_ptr<ProcessState>& process);
  void AddOutsideSample(Sample sample);
  std::shared_ptr<ProcessState> Fork(TimeNs time, const TaskRecord& task);
  std::shared_ptr<ProcessState> Exec(TimeNs time, const TaskRecord& task, uint16_t cpu);
  void OnThreadEnd(TimeNs time, ThreadState& thread);
  void HandleSwitch(TimeNs time, const RecordOrigin& origin, const RecordHeader& header);

  Trace& trace_;
  SessionObserver& observer_;
  Binaries binaries_;
  Tasks tasks_;
  StackBuilder stacks_;
  EventQueue events_;
  std::optional<PageFaults> faults_;
  std::optional<CallQueue> calls_;
  Waits waits_;
  MarkerTracker markers_{trace_};
  std::optional<CpuLedger> ledger_;
  bool has_switches_;
  bool expects_wait_stacks_;
  ThreadIndex outside_thread_;
  StackProblems stack_problems_{trace_};
  TimeNs markers_end_ = kAfterTrace;
  ProblemList losses_;
  uint64_t stackless_samples_ = 0;
};

}  // namespace tracelode::perf
