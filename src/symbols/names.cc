#include "symbols/names.h"

namespace tracelode {

bool AllHavePlaces(std::span<const Lookup> lookups) {
  return std::all_of(lookups.begin(), lookups.end(),
                     [](const Lookup& lookup) { return lookup.place.valid(); });
}

void GroupByRange(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) {
  for (Lookup& lookup : lookups) {
    if (lookup.place.valid()) continue;
    if (const FunctionRange* range = ranges.Containing(lookup.offset)) {
      lookup.place = names.AddUnnamed(range->function);
    }
  }
}

}  // namespace tracelode
