#include "trace/model/slice_category.h"

#include <array>

namespace tracelode {

std::string_view NameOf(SliceCategory category) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"", "Frame", "Input", "Request", "Navigation", "Task", "Scripts and events", "JS parsing",
       "JIT compiling", "Deoptimisation", "GC", "HTML parsing", "CSS parsing", "Style", "Layout",
       "Paint"});
  static_assert(kNames.size() == static_cast<size_t>(kLastSliceCategory) + 1);
  return kNames[static_cast<size_t>(category)];
}

std::optional<SliceCategory> SliceOfLabel(std::string_view label) {
  for (auto value = static_cast<size_t>(SliceCategory::kScript);
       value <= static_cast<size_t>(kLastSliceCategory); ++value) {
    const auto category = static_cast<SliceCategory>(value);
    if (label == NameOf(category)) return category;
  }
  return std::nullopt;
}

}  // namespace tracelode
