#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "formats/perf/event_queue.h"
#include "formats/perf/linux_calls.h"

namespace tracelode::perf {

// Pairs the entries of virtual-memory calls with their returns, and passes them on in order. They
// wait here for three things: their result, the names of their generated code, and the calls that
// ran while a list of regions was being read.
class CallQueue {
 public:
  static constexpr uint32_t kNumberFollows = UINT32_MAX;

  CallQueue(Trace& trace, EventQueue& names, VmSource source)
      : trace_(trace),
        names_(names),
        source_(source),
        tracker_(trace, source),
        calls_(trace, tracker_) {}

  // The number, and the last argument, may be left to Return().
  void Enter(TimeNs time, ThreadIndex thread, const LinuxCall& call);
  // `stack` may be null, and may be shared by many calls.
  void Return(TimeNs time, ThreadIndex thread, const LinuxCall& call,
              std::shared_ptr<PendingStack> stack);
  void Fork(TimeNs time, ProcessIndex parent, ThreadIndex child);
  void End(TimeNs time, ProcessIndex process);
  // The system's list, which was read from `time` on. Calls that are queued later may be in it or
  // not.
  void Check(TimeNs time, ThreadIndex thread, std::vector<ListedRange> listed);

  // Passes on what had happened by `time`.
  void Release(TimeNs time);
  void FlushCounters() { tracker_.FlushCounters(); }
  void Finish();
  void ReportProblems(ProblemList& problems) const;

 private:
  struct Item {
    enum class Kind : uint8_t { kEntry, kFrees, kRest, kWhole, kFork, kEnd, kCheck };

    TimeNs time = 0;
    Kind kind = Kind::kEntry;
    ThreadIndex thread;
    ProcessIndex process;  // For a fork, the parent.
    LinuxCall call;
    std::shared_ptr<PendingStack> stack;
  };

  struct OpenCall {
    LinuxCall call;
    uint64_t item = 0;  // Counts all that were ever queued.
  };

  struct Faults {
    uint64_t without_stack = 0;
    uint64_t unseen = 0;
    uint64_t checks = 0;
  };

  void Pass(const Item& item);
  VmOwner OwnerOf(const Item& item);
  void Reconcile(const Item& check);

  Trace& trace_;
  EventQueue& names_;
  VmSource source_;
  VmTracker tracker_;
  LinuxCalls calls_;
  std::deque<Item> items_;
  uint64_t passed_count_ = 0;
  std::deque<std::vector<ListedRange>> lists_;
  Table<ThreadIndex, std::vector<OpenCall>> open_calls_;
  Table<ProcessIndex, Faults> faults_;
  uint64_t unpaired_ = 0;
};

}  // namespace tracelode::perf
