#include "report/object_report.h"

#include <utility>

namespace tracelode {

ObjectReport::ObjectReport(const Trace& whole, const Functions& names, const HeapAnalysis& analysed,
                           ObjectQuestion asked)
    : trace(whole),
      functions(names),
      heap(analysed),
      question(std::move(asked)),
      classes(SumByClass(heap)),
      detached(SumDetachedObjects(heap.graph)) {
  std::erase_if(classes, [&](const ClassTotal& total) {
    const bool is_link = heap.kinds.classes[total.object_class].is_internal &&
                         total.self.bytes < total.retained_bytes / 10;
    return is_link && !question.lists_internal_links;
  });
  ObjectWeight weight_of = [&](uint32_t object) { return heap.graph.self_bytes[object]; };
  if (question.since != nullptr) {
    const HeapGraph* middle = question.until == nullptr ? nullptr : question.until->graph.get();
    weight_of = growth.emplace(FindGrowth(*question.since->graph, middle, heap)).new_bytes_of;
  }
  if (question.retainers_of) {
    keepers = FindRetainers(heap, *question.retainers_of, weight_of);
    for (const Keeper& keeper : keepers) asked_for += keeper.kept;
  } else {
    keepers = FindMainKeepers(heap, weight_of);
  }
  if (keepers.size() > question.most_paths) {
    omitted_keepers = keepers.size() - question.most_paths;
    keepers.resize(question.most_paths);
  }
  const MakerFinder finder(trace, functions, heap);
  for (const Keeper& keeper : keepers) makers.push_back(finder.Find(keeper, weight_of));
}

}  // namespace tracelode
