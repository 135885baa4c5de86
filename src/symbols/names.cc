#include "symbols/names.h"

#include "base/text/text.h"

namespace tracelode {

bool AreOfTwoFunctions(std::string_view one, std::string_view other) {
  const auto is_alias = [](std::string_view name, std::string_view of) {
    // As __libc_malloc, open64, and Windows' ZwClose for NtClose.
    return name.starts_with('_') || name.find(of) != std::string_view::npos ||
           (TakePrefix(name, "Zw") && TakePrefix(of, "Nt") && name == of);
  };
  return !is_alias(one, other) && !is_alias(other, one);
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
