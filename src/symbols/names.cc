#include "symbols/names.h"

#include "base/text.h"

namespace tracelode {

StringIndex Names::AddText(std::string_view text) {
  const bool is_ascii =
      std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
  return is_ascii ? strings.Intern(text) : strings.Intern(NarrowToUtf8(AsBytes(text)));
}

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
