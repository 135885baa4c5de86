#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "formats/v8/sampled_heap.h"
#include "trace/trackers/counter_tracker.h"
#include "trace/trackers/heap_tracker.h"

// What V8's sampling heap profiler gives: the live objects of one isolate, by stack.
namespace tracelode::v8 {

struct HeapOwner {
  ThreadIndex thread;
  uint64_t isolate = 0;
  uint64_t interval = 0;  // The mean bytes between samples. 0 takes it from the samples.
};

// What the program was doing when its heap was read.
enum class Moment {
  kBetweenTasks,
  kInTask,  // The heap holds the running functions' working data too.
  // The variables of its modules have died, though it never let go of them. So what it held
  // between tasks, or for a while during one, still counts.
  kAfterLastTask,
};

class HeapProfiles {
 public:
  HeapProfiles(Trace& trace, HeapTracker& heaps) : trace_(trace), heaps_(heaps) {}

  // Adds one snapshot. Returns false, and adds nothing, if `profile` has no nodes.
  bool Add(const SampledHeap& profile, TimeNs time, const HeapOwner& owner,
           Moment moment = Moment::kBetweenTasks);
  // Blink tells only the size of its collected heap. That becomes a heap of one block, so that
  // totals hold it, and a counter.
  void AddBlinkHeap(uint64_t bytes, TimeNs time, const HeapOwner& owner);

  bool HasHeapOf(ThreadIndex thread) const { return read_threads_.contains(thread); }

  // Empties the heaps of the workers whose threads have ended, and forgets those of ended
  // processes.
  void EndWorkers(TimeNs now);

 private:
  // By a node's id, script id and name.
  using NodeFrames = HashMap<std::tuple<uint64_t, uint64_t, StringIndex>, FrameIndex>;

  struct History {
    std::vector<HeapTracker::LiveBlock> held;  // Of the latest profile, without working data.
    // Of the one before, if the latest was taken in a task.
    std::vector<HeapTracker::LiveBlock> held_earlier;
    TimeNs latest_time = 0;
    std::map<TimeNs, uint64_t> newest_samples;  // The highest ordinal of each recent profile.

    uint64_t NewestSampleBy(TimeNs time);
  };

  FrameIndex FrameOf(const SampledHeap::Node& node, const NodeFrames& before, NodeFrames& now);

  Trace& trace_;
  HeapTracker& heaps_;
  std::map<HeapIndex, ThreadIndex> threads_;
  HashSet<ThreadIndex> read_threads_;
  std::map<HeapIndex, NodeFrames> located_;  // In each heap's latest profile.
  std::map<HeapIndex, History> histories_;
  std::map<HeapIndex, int64_t> blink_bytes_;
  CounterTracker counters_{trace_.counters};
};

}  // namespace tracelode::v8
