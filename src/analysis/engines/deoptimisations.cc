#include "analysis/engines/deoptimisations.h"

#include <map>

#include "base/containers/search.h"

namespace tracelode {

std::vector<Deoptimisations> CountDeoptimisations(const Trace& trace, const Selection& selection,
                                                  const Functions& functions) {
  std::map<std::pair<FunctionIndex, std::string>, uint64_t> counts;
  for (const Marker& marker : trace.markers.rows) {
    if (marker.category != SliceCategory::kDeoptimisation || !marker.stack.valid() ||
        !selection.Contains(marker.thread, marker.time.begin))
      continue;
    const FunctionIndex function = functions.Innermost(marker.stack);
    if (functions.KindOf(function) == CodeKind::kJavaScript)
      ++counts[{function, trace.markers.FieldText(marker, "reason", trace.strings)}];
  }
  std::vector<Deoptimisations> rows;
  rows.reserve(counts.size());
  for (const auto& [key, count] : counts) rows.push_back({key.first, key.second, count});
  SortBy(rows, [](const Deoptimisations& row) { return ~row.count; });
  return rows;
}

}  // namespace tracelode
