#include "analysis/memory/memory_curves.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/memory/counter_curves.h"

namespace tracelode {
namespace {

using GrowthByTime = std::map<TimeNs, double>;

// Heaps of one name, such as those of V8's isolates, are summed.
std::map<std::pair<ProcessIndex, StringIndex>, GrowthByTime> GrowthOfSnapshots(
    const HeapTables& tables, const Selection& selection) {
  std::map<std::pair<ProcessIndex, StringIndex>, GrowthByTime> growth;
  Table<HeapIndex, GrowthByTime*> of_heap(tables.heaps.size());
  for (const HeapSnapshot& snapshot : tables.snapshots) {
    if (!selection.Includes(snapshot.heap)) continue;
    const Heap& heap = tables.heaps[snapshot.heap];
    of_heap[snapshot.heap] = &growth[{heap.process, heap.name}];
    of_heap[snapshot.heap]->try_emplace(snapshot.time);
  }
  for (size_t row = 0; row < tables.blocks.size() && !growth.empty(); ++row) {
    const HeapBlock block = tables.blocks[row];
    const HeapIndex heap = tables.sites[block.site].heap;
    if (of_heap[heap] == nullptr) continue;
    const double bytes = EstimateBlock(tables.heaps[heap], block.size).bytes;
    (*of_heap[heap])[block.time] += bytes;
    if (block.freed_at != kAfterTrace) (*of_heap[heap])[block.freed_at] -= bytes;
  }
  return growth;
}

}  // namespace

std::vector<MemoryCurve> SelectedMemoryCurves(const Trace& trace, const Selection& selection) {
  std::vector<MemoryCurve> curves;
  for (CounterCurve& curve : SelectedCurves(trace, selection)) {
    const Counter& counter = trace.counters.counters[curve.counter];
    curves.push_back({.process = counter.process,
                      .name = std::string(trace.strings[counter.name]),
                      .is_relative = counter.is_relative,
                      .is_count = counter.is_count,
                      .points = std::move(curve.points)});
  }
  for (const auto& [key, growth] : GrowthOfSnapshots(trace.heap, selection)) {
    const auto [process, name] = key;
    MemoryCurve curve = {
        .process = process, .name = fmt::format("{} heap", trace.strings[name]), .heap = name};
    const TimeRange extent = selection.WindowsOf(process).extent();
    double level = 0;
    for (const auto& [time, bytes] : growth) {
      if (time >= extent.end) break;
      level += bytes;
      if (time <= extent.begin) curve.points.clear();
      curve.points.push_back({std::max(time, extent.begin), RoundEstimate(level)});
    }
    if (!curve.points.empty()) curves.push_back(std::move(curve));
  }
  return curves;
}

}  // namespace tracelode
