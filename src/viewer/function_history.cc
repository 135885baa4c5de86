#include "viewer/function_history.h"

#include <numeric>

namespace tracelode::viewer {
namespace {

class CallFinder {
 public:
  CallFinder(const Trace& trace, StackPaths& paths, FunctionIndex function)
      : paths_(paths),
        function_(function),
        is_known_(trace.stacks.index_limit()),
        holds_(is_known_.size()) {}

  bool IsIn(StackIndex stack) {
    if (!stack.valid()) return Search(stack);
    if (!is_known_[stack]) holds_[stack] = Search(stack);
    is_known_[stack] = true;
    return holds_[stack];
  }

 private:
  bool Search(StackIndex stack) {
    const FunctionPath path = paths_.Of(stack);
    return std::find(path.begin(), path.end(), function_) != path.end();
  }

  StackPaths& paths_;
  FunctionIndex function_;
  Table<StackIndex, bool> is_known_;
  Table<StackIndex, bool> holds_;
};

std::vector<double> LiveBytes(const HeapTables& tables, const Selection& selection,
                              CallFinder& finder, const Buckets& buckets) {
  Table<SiteIndex, bool> counts;
  for (const AllocationSite& site : tables.sites) {
    counts.Add(selection.Includes(site.heap) && !selection.IsCarvedUp(site) &&
               selection.Includes(site.thread) &&
               tables.heaps[site.heap].kind != HeapKind::kAllocationsOnly &&
               finder.IsIn(site.stack));
  }
  std::vector<double> levels(buckets.size());
  for (size_t row = 0; row < tables.blocks.size(); ++row) {
    if (!counts[tables.blocks.site[row]]) continue;
    const HeapBlock block = tables.blocks[row];
    if (block.time >= buckets.time().end) continue;
    const double bytes =
        EstimateBlock(tables.heaps[tables.sites[block.site].heap], block.size).bytes;
    levels[buckets.At(block.time)] += bytes;
    if (block.freed_at < buckets.time().end) levels[buckets.At(block.freed_at)] -= bytes;
  }
  std::partial_sum(levels.begin(), levels.end(), levels.begin());
  return levels;
}

}  // namespace

void WriteHistory(const Trace& trace, const Metric& metric, const Selection& selection,
                  StackPaths& paths, FunctionIndex function, const Buckets& buckets,
                  JsonWriter& json) {
  buckets.WriteTime(json);
  CallFinder finder(trace, paths, function);
  if (metric.data == MetricData::kHeaps) {
    json.Field("measure", "bytes");
    return json.List("values", LiveBytes(trace.heap, selection, finder, buckets), RoundEstimate);
  }
  std::vector<float> shares;
  if (metric.list_events != nullptr) {
    shares.resize(buckets.size());
    metric.list_events(trace, selection, [&](ThreadIndex /*thread*/, const TimedStack& event) {
      if (finder.IsIn(event.stack)) buckets.Cover(event.time, shares);
    });
  }
  json.Field("measure", "percent");
  json.List("values", shares, Percent);
}

}  // namespace tracelode::viewer
