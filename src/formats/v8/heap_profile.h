#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "base/json_value.h"
#include "trace/heap_tracker.h"

// What V8's sampling heap profiler gives: the live objects of one isolate, by stack.
namespace tracelode::v8 {

struct HeapOwner {
  ThreadIndex thread;
  uint64_t isolate = 0;
  uint64_t interval = 0;  // The mean bytes between samples. 0 takes it from the samples.
};

class HeapProfiles {
 public:
  HeapProfiles(Trace& trace, HeapTracker& heaps) : trace_(trace), heaps_(heaps) {}

  // Adds one snapshot. Returns false, and adds nothing, if `profile` is none.
  // With `only_adds`, a stack that has shrunk keeps its size.
  bool Add(const json::Value& profile, TimeNs time, const HeapOwner& owner, bool only_adds = false);
  bool HasHeapOf(ThreadIndex thread) const { return read_threads_.contains(thread); }

  // Empties the heaps of the workers whose threads have ended, and forgets those of ended
  // processes.
  void EndWorkers(TimeNs now);

 private:
  // By a node's id, script id and name.
  using NodeFrames = HashMap<std::tuple<uint64_t, uint64_t, StringIndex>, FrameIndex>;

  FrameIndex FrameOf(const json::Value& node, const NodeFrames& before, NodeFrames& now);

  Trace& trace_;
  HeapTracker& heaps_;
  std::map<HeapIndex, ThreadIndex> threads_;
  HashSet<ThreadIndex> read_threads_;
  std::map<HeapIndex, NodeFrames> located_;  // These two of each heap's latest profile.
  std::map<HeapIndex, std::vector<HeapTracker::LiveBlock>> blocks_;
};

}  // namespace tracelode::v8
