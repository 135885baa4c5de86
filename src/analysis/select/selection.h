#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/select/time_windows.h"
#include "trace/model/trace.h"

namespace tracelode {

enum class WaitPart { kWhole, kBlocked, kRunnable };

// "blocked" and "runnable" are the names of parts.
std::string_view NameOf(WaitPart part);
std::optional<WaitPart> FindWaitPart(std::string_view name);

// The part of a trace that a user asks about, in the user's words. An empty list means all.
struct SelectionRequest {
  std::vector<std::string> processes;  // Names, globs or pids.
  std::vector<std::string> threads;    // Names, globs or tids.
  // Threads by their identity, which no name or id gives. They stand in for `threads`.
  std::optional<std::vector<ThreadIndex>> picked_threads;
  std::optional<std::vector<ProcessIndex>> picked_processes;  // The same for `processes`.
  TimeRange time;
  std::vector<std::string> during;      // Globs for marker names.
  std::vector<std::string> allocators;  // Globs for heap names.
  bool include_idle = false;
  bool include_open_waits = false;
  WaitPart wait_part = WaitPart::kWhole;

  bool operator==(const SelectionRequest&) const = default;
  bool NamesThreads() const { return !threads.empty() || picked_threads; }
  // Whether it leaves out any thread, time or heap.
  bool Narrows() const {
    return !processes.empty() || picked_processes || NamesThreads() || time != TimeRange() ||
           !during.empty() || !allocators.empty();
  }
  // The same request, for a trace that has been narrowed already.
  SelectionRequest Widened() const {
    return {.include_idle = include_idle,
            .include_open_waits = include_open_waits,
            .wait_part = wait_part};
  }
};

// A request applied to one trace: which threads count, and at what times.
class Selection {
 public:
  // Throws an Error if a name matches nothing, since a typing mistake would look like no activity.
  Selection(const Trace& trace, SelectionRequest request);

  const SelectionRequest& request() const { return request_; }

  // The part of it inside these intervals, each in its own process.
  Selection During(const Trace& trace, std::span<const Marker* const> intervals) const;

  bool Includes(ProcessIndex process) const { return processes_[process]; }
  bool Includes(ThreadIndex thread) const { return threads_[thread].valid(); }

  // Whether one of the intervals that the selection is inside was marked on this thread.
  bool HasInterval(ThreadIndex thread) const { return has_interval_[thread]; }

  bool Includes(HeapIndex heap) const { return heaps_[heap]; }
  // Whether it has a selected thread, if any are named, and lived at a selected time.
  bool Meets(ProcessIndex process) const { return is_met_[process]; }
  const TimeWindows& WindowsOf(ProcessIndex process) const { return windows_[process]; }

  // Its blocks are pools of a selected heap, and to count both would count their bytes twice.
  bool IsCarvedUp(const AllocationSite& site) const {
    return site.pool_of.valid() && Includes(site.pool_of);
  }
  bool Contains(const AllocationSite& site, TimeNs time) const {
    return Includes(site.heap) && !IsCarvedUp(site) && Contains(site.thread, time);
  }
  bool Contains(ThreadIndex thread, TimeNs time) const {
    return Includes(thread) && windows_[threads_[thread]].Contains(time);
  }
  TimeNs Overlap(ThreadIndex thread, TimeRange range) const {
    return Includes(thread) ? windows_[threads_[thread]].Overlap(range) : 0;
  }
  // Also true for an instant inside the selection.
  bool Touches(ThreadIndex thread, TimeRange range) const {
    return Contains(thread, range.begin) || Overlap(thread, range) > 0;
  }
  std::vector<TimeRange> PartsOf(ThreadIndex thread, TimeRange range) const {
    return Includes(thread) ? windows_[threads_[thread]].PartsOf(range) : std::vector<TimeRange>();
  }

 private:
  void SelectProcesses(const Trace& trace);
  void SelectThreads(const Trace& trace);
  void SelectTimes(const Trace& trace);
  void FindMetProcesses(const Trace& trace);
  void SelectHeaps(const Trace& trace);

  SelectionRequest request_;
  Table<ProcessIndex, bool> processes_;
  Table<ThreadIndex, ProcessIndex> threads_;  // None if the thread is left out.
  Table<ProcessIndex, TimeWindows> windows_;
  Table<ThreadIndex, bool> has_interval_;
  Table<ProcessIndex, bool> is_met_;
  Table<HeapIndex, bool> heaps_;
};

}  // namespace tracelode
