#include "formats/gecko/gecko_memory.h"

#include "trace/trackers/counter_tracker.h"

namespace tracelode::gecko {

void AddHeapCounter(const GeckoProcess& described, ProcessIndex process, TimeNs shift,
                    Trace& trace) {
  if (described.heap_changes.empty()) return;
  const size_t known_counters = trace.counters.counters.size();
  const CounterIndex counter = trace.counters.counters.Intern(
      {process, trace.strings.Intern(kHeapCounter), /*is_relative=*/true});
  // The probe has read the same allocator, and knows its level too.
  if (counter.value() < known_counters) return;
  CounterTracker tracker(trace.counters);
  double bytes = 0;
  for (const auto& [time, change] : described.heap_changes) {
    bytes += static_cast<double>(change);
    if (time + shift <= trace.recording.duration)
      tracker.Set(counter, time + shift, RoundEstimate(bytes));
  }
}

void AddAllocations(const GeckoThread& described, ThreadIndex thread, TimeNs shift, Trace& trace,
                    bool are_sampled) {
  // The profile does not say so. Gecko gives SpiderMonkey this fixed chance.
  constexpr uint64_t kObjectsPerSample = 100;
  if (described.allocations.empty()) return;
  const HeapIndex heap = trace.heap.heaps.Intern(
      {trace.threads[thread].process, trace.strings.Intern(kJavaScriptHeap),
       HeapKind::kAllocationsOnly, are_sampled ? HeapSampling::kByCount : HeapSampling::kNone,
       are_sampled ? kObjectsPerSample : 0, thread.value()});
  for (const GeckoAllocation& allocation : described.allocations) {
    if (allocation.time + shift > trace.recording.duration) break;
    trace.heap.blocks.Add({allocation.time + shift, kAfterTrace,
                           trace.heap.sites.Intern({heap, thread, allocation.stack}),
                           allocation.size});
  }
}

}  // namespace tracelode::gecko
