#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "record/linux/node_tasks.h"
#include "trace/heap_tracker.h"

namespace tracelode::v8 {
class HeapProfiles;
}

namespace tracelode::record {

// Takes the files that Node processes leave in a folder. Their kinds are:
//   start     A main thread has begun to sample its JavaScript heap.
//   reading   A profile of a heap.
//   busy      One that has interrupted a script.
//   last      The one that AskForLastReadings() brings.
//   exit      The process begins to shut down.
//   remains   A profile from after the program's last callback.
class NodeHeaps {
 public:
  using ExitListener = std::function<void(ProcessIndex process, TimeNs time)>;

  // `origin` is the monotonic clock at the trace's start.
  NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
            HeapTracker& heaps, NodeTasks& tasks, ExitListener on_exit);
  ~NodeHeaps();

  // Those that were made before `time`. The later ones stay.
  void Take(TimeNs time);
  void TakeExits();

  // They count as made at `time`, the recording's end.
  void AskForLastReadings(TimeNs time);
  // Returns whether every running process has given one.
  bool TakeLastReadings();

  void ReportProblems(ProblemList& problems, bool is_final) const;

 private:
  struct Saved {
    std::string path;
    std::string task;
    std::string kind;
  };
  struct Sampled {
    std::shared_ptr<perf::ProcessState> process;
    bool is_read = false;
  };

  std::multimap<TimeNs, Saved> List() const;
  void Take(TimeNs time, const Saved& saved);

  std::string folder_;
  uint64_t interval_;
  uint64_t origin_;
  Trace& trace_;
  NodeTasks& tasks_;
  ExitListener on_exit_;
  std::map<ThreadIndex, Sampled> main_threads_;
  TimeNs stopped_at_ = kAfterTrace;
  uint64_t unusable_ = 0;
  std::unique_ptr<v8::HeapProfiles> profiles_;  // Its header is slow to compile.
};

}  // namespace tracelode::record
