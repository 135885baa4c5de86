#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/perf/call_queue.h"
#include "formats/perf/event_queue.h"
#include "formats/perf/stack_builder.h"
#include "formats/perf/tasks.h"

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
  // Of generated code, or of a file that a runtime maps only to announce it.
  virtual void OnRuntimeMapping(TimeNs time, const std::shared_ptr<ProcessState>& process,
                                const MappingRecord& mapping) = 0;
};

struct SessionSetup {
  SessionObserver* observer = nullptr;
  BinarySearch find_binary;
  MemoryReader read_memory;
  size_t review_frames = 0;           // See EventQueue.
  std::optional<VmSource> vm_source;  // Otherwise it is known by the first tracepoint.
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
  void CountLoss(EventRole role, uint64_t count);
  // After a loss: a thread may have run in between, so no wait that spans it is known to be one.
  void ForgetWaits();
  void AddMarker(TimeRange time, ThreadIndex thread, std::string_view provider,
                 std::string_view name);
  // Those that begin from `time` on are dropped.
  void EndMarkers(TimeNs time) { markers_end_ = time; }

  // Gives the thread's open wait a stack, which was read from its memory just before `time`.
  void AddInspection(TimeNs time, ThreadState& thread, const unwind::ThreadSnapshot& snapshot);

  // Cuts the waits that are still open at `time`.
  void EndWaits(TimeNs time);
  void ReportProblems(ProblemList& problems) const;

  Tasks& tasks() { return tasks_; }
  // Null while no virtual-memory calls are expected.
  CallQueue* calls() { return calls_ ? &*calls_ : nullptr; }
  StackBuilder& stacks() { return stacks_; }
  EventQueue& events() { return events_; }
  const Binaries& binaries() const { return binaries_; }

 private:
  // These return whether the record made sense.
  bool HandleSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                    Bytes record);
  bool HandleCall(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                  const SampleRecord& sample);
  bool HandleTask(TimeNs time, Bytes record);
  void HandleSwitch(TimeNs time, const RecordOrigin& origin, const RecordHeader& header);
  void EndWait(TimeNs time, ThreadState& thread, bool outlasts_recording);
  const ProblemKind& CauseOfUnnamedCode(ProcessIndex process) const;

  // What outlasts a process, to explain its unnamed frames.
  struct RuntimeHints {
    std::weak_ptr<JitNames> names;
    bool had_names = false;
    bool has_gecko = false;
  };

  Trace& trace_;
  SessionObserver& observer_;
  Binaries binaries_;
  Tasks tasks_;
  StackBuilder stacks_;
  EventQueue events_;
  std::optional<CallQueue> calls_;
  StringIndex blocked_reason_;
  StringIndex preempted_reason_;
  Table<ProcessIndex, RuntimeHints> hints_;
  TimeNs markers_end_ = kAfterTrace;
  ProblemList losses_;
  uint64_t stackless_samples_ = 0;
  uint64_t borrowed_waits_ = 0;
  uint64_t stackless_waits_ = 0;
};

}  // namespace tracelode::perf
