#include "analysis/objects/makers.h"

#include <algorithm>

#include "base/containers/search.h"

namespace tracelode {
namespace {

// Builtins such as Array.push allocate for their callers.
FunctionIndex InnermostScriptOf(const Functions& functions, StackIndex stack) {
  FunctionIndex found;
  functions.ForEachIn(stack, [&](FunctionIndex function) {
    if (!found.valid() && functions.KindOf(function) == CodeKind::kJavaScript) found = function;
  });
  return found;
}

}  // namespace

MakerFinder::MakerFinder(const Trace& trace, const Functions& functions, const HeapAnalysis& heap)
    : heap_(heap) {
  for (const GraphAllocation& allocation : trace.graphs.allocations) {
    if (allocation.time != heap.snapshot.time || allocation.thread != heap.snapshot.thread)
      continue;
    const FunctionIndex function = InnermostScriptOf(functions, allocation.stack);
    for (KeyGroup* group : {&by_key_[allocation.key], &all_}) {
      group->allocations += allocation.count;
      if (function.valid()) group->by_function[function] += allocation.count;
    }
  }
  for (const ObjectOrigin& origin : heap.graph.origins) {
    ++by_key_[origin.key].objects;
    ++all_.objects;
  }
  for (const auto& [key, group] : by_key_)
    misplaced_ += std::max<int64_t>(group.allocations - group.objects, 0);
}

void MakerFinder::KeyGroup::AddLeastCounts(int64_t kept,
                                           std::map<FunctionIndex, int64_t>& counts) const {
  for (const auto& [function, made] : by_function) {
    const int64_t of_others = std::max(objects, allocations) - made;
    counts[function] += std::max<int64_t>(kept - of_others, 0);
  }
}

Makers MakerFinder::Find(const Keeper& keeper, const ObjectWeight& weight_of) const {
  constexpr int64_t kNotableShare = 5;  // One in so many.
  Makers makers;
  std::map<uint32_t, int64_t> kept_by_key;
  for (const ObjectOrigin& origin : heap_.graph.origins) {
    StepIndex step = heap_.paths.of_object[origin.object];
    while (keeper.start < step) step = heap_.paths.steps[step].parent;
    if (step != keeper.start || weight_of(origin.object) == 0) continue;
    ++kept_by_key[origin.key];
    ++makers.sampled_count;
  }
  std::map<FunctionIndex, int64_t> by_keys;
  for (const auto& [key, kept] : kept_by_key) by_key_.at(key).AddLeastCounts(kept, by_keys);
  std::map<FunctionIndex, int64_t> by_totals;
  all_.AddLeastCounts(makers.sampled_count, by_totals);
  for (const auto& [function, count] : by_totals) {
    const int64_t least = std::max(count, by_keys[function] - misplaced_);
    if (least > 0 && least * kNotableShare >= makers.sampled_count)
      makers.functions.push_back({function, least});
  }
  SortBy(makers.functions, [](const Makers::Maker& maker) { return -maker.least_count; });
  return makers;
}

}  // namespace tracelode
