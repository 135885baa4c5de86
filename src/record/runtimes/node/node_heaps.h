#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/v8/heap_profile.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::record {

// A file that node_heap.cjs has left. Its kinds are:
//   start     A main thread has begun to sample its JavaScript heap.
//   reading   A profile of a heap.
//   busy      One that has interrupted a script.
//   last      The one that AskNodeForLastReadings() brings.
//   exit      The process begins to shut down.
//   remains   A profile from after the program's last callback.
//   graph     Goes with a heap snapshot. NodeGraphs takes it.
struct NodeHeapFile {
  uint64_t timestamp = 0;
  std::string path;
  std::string task;  // The script's name for its thread.
  std::string kind;
};

// The oldest first.
std::vector<NodeHeapFile> ListNodeHeapFiles(const std::string& folder);
void AskNodeForLastReadings(const std::string& folder);

// Takes those files into a trace.
class NodeHeaps {
 public:
  // Gives no thread if the process is unknown.
  using ThreadFinder = std::function<ThreadIndex(std::string_view task, TimeNs time)>;
  using ExitListener = std::function<void(ProcessIndex process, TimeNs time)>;

  // `origin` is the monotonic clock at the trace's start.
  NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
            HeapTracker& heaps, ThreadFinder find_thread, ExitListener on_exit);

  // Those that were made before `time`. The later ones stay.
  void Take(TimeNs time);
  void TakeExits();

  // They count as made at `time`, the recording's end.
  void AskForLastReadings(TimeNs time);
  // Returns whether every running process has given one.
  bool TakeLastReadings();

  void ReportProblems(ProblemList& problems, bool is_final) const;

 private:
  bool HasProcessEnded(ThreadIndex thread) const;
  void Take(TimeNs time, const NodeHeapFile& saved);

  std::string folder_;
  uint64_t interval_;
  uint64_t origin_;
  Trace& trace_;
  ThreadFinder find_thread_;
  ExitListener on_exit_;
  std::map<ThreadIndex, bool> is_read_;  // Of main threads.
  std::set<ThreadIndex> exited_;
  TimeNs stopped_at_ = kAfterTrace;
  uint64_t unusable_ = 0;
  v8::HeapProfiles profiles_;
};

}  // namespace tracelode::record
