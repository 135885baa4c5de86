#pragma once

#include <cstdint>

#include "base/json_value.h"
#include "trace/heap_tracker.h"

// What V8's sampling heap profiler gives: the live objects of one isolate, by stack.
namespace tracelode::v8 {

struct HeapOwner {
  ThreadIndex thread;
  uint64_t isolate = 0;
  uint64_t interval = 0;  // The mean bytes between samples. 0 takes it from the samples.
};

// Adds one snapshot. Returns false, and adds nothing, if `profile` is none.
bool AddHeapProfile(const json::Value& profile, TimeNs time, const HeapOwner& owner, Trace& trace,
                    HeapTracker& heaps);

}  // namespace tracelode::v8
