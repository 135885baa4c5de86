#pragma once

#include <deque>
#include <memory>

#include "formats/perf/session.h"
#include "record/linux/probe/probe_ring.h"
#include "record/linux/probe/probe_stacks.h"
#include "record/request.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::record {

struct ProbeSettings {
  std::optional<uint64_t> heap_interval;
  bool records_vm = false;
  bool expects_sandbox = false;
  bool is_firefox = false;

  // It also sets the size of the rings.
  uint64_t interval() const { return heap_interval.value_or(kUsualHeapInterval); }
  bool is_needed() const { return heap_interval || records_vm; }
};

// What all probed processes of a recording share.
struct ProbeContext {
  Trace& trace;
  perf::Session& session;
  HeapTracker& heaps;
  uint64_t origin = 0;  // The monotonic clock at the trace's start.
  ProbeSettings settings;
};

// Turns the ring of one process into its heap and its virtual-memory calls.
class ProbedProcess {
 public:
  ProbedProcess(const ProbeContext& context, std::shared_ptr<perf::ProcessState> process,
                ProbeRing ring);

  // Takes the events before `time`, and returns whether it stopped at a slot that is not written.
  // The session must know the process's code as it was then.
  bool Advance(TimeNs time);
  // Events wait for the names of generated code, and for the heap events that the process reports
  // itself. This passes on those before `time`.
  void Release(TimeNs time);
  // Takes all events before `time`, also past a slot that a thread has left unwritten.
  void Finish(TimeNs time);

  // The blocks that it holds then stay live, whatever it frees on its way out.
  void NoteShutdown(TimeNs time) { shutdown_at_ = std::min(shutdown_at_, time); }

  // Counts since the last call.
  void ReportProblems(ProblemList& problems);
  const ProbeRing& ring() const { return ring_; }

 private:
  struct Event {
    TimeNs time = 0;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t stack_key = 0;
    ThreadIndex thread;
    probe::SlotKind kind = probe::SlotKind::kNothing;
  };

  void TakeCall(TimeNs time, const ProbeSlot& slot);
  void Apply(const Event& event);
  void BeginShutdown();
  bool reports_totals() const { return (allocator_ & probe::kReportsTotals) != 0; }

  const ProbeContext& context_;
  std::shared_ptr<perf::ProcessState> process_;
  ProbeRing ring_;
  uint32_t allocator_;  // A copy, since the process can write to its ring.
  HeapIndex heap_;
  ProbeStacks stacks_;
  std::deque<Event> held_;

  TimeNs shutdown_at_ = kAfterTrace;
  bool is_shutting_down_ = false;
  uint64_t total_ = 0;
  uint64_t reported_drops_ = 0;
  uint64_t invalid_slots_ = 0;
};

}  // namespace tracelode::record
