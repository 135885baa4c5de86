#include "analysis/objects/heap_analysis.h"

#include "base/containers/search.h"

namespace tracelode {

HeapAnalysis::HeapAnalysis(const GraphSnapshot& analysed)
    : snapshot(analysed),
      graph(*analysed.graph),
      dominators(BuildDominatorTree(graph)),
      kinds(FindObjectKinds(graph)),
      paths(FindShortestPaths(graph, kinds)) {}

std::vector<ClassTotal> SumByClass(const HeapAnalysis& heap) {
  std::vector<ClassTotal> totals(heap.kinds.classes.size());
  std::vector<uint32_t> counted_until(totals.size());  // A position in the preorder.
  for (uint32_t position = 0; position < heap.graph.size(); ++position) {
    const uint32_t object = heap.dominators.preorder[position];
    if (heap.graph.self_bytes[object] == 0) continue;
    const ClassIndex index = heap.kinds.ClassOf(object);
    ClassTotal& total = totals[index.value()];
    total.object_class = index;
    total.self.AddObject(heap.graph.self_bytes[object]);
    if (position < counted_until[index.value()]) continue;
    total.retained_bytes += static_cast<int64_t>(heap.dominators.retained_bytes[object]);
    counted_until[index.value()] = position + heap.dominators.subtree_size[object];
  }
  std::erase_if(totals, [](const ClassTotal& total) { return total.self.count == 0; });
  SortBy(totals, [](const ClassTotal& total) { return -total.retained_bytes; });
  return totals;
}

ObjectAmount SumDetachedObjects(const HeapGraph& graph) {
  ObjectAmount detached;
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.is_detached[object] != 0) detached.AddObject(graph.self_bytes[object]);
  }
  return detached;
}

}  // namespace tracelode
