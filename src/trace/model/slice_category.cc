#include "trace/model/slice_category.h"

#include <array>

namespace tracelode {

std::string_view NameOf(SliceCategory category) {
  constexpr auto kNames = std::to_array<std::string_view>({"",
                                                           "Frame",
                                                           "Input",
                                                           "Request",
                                                           "Navigation",
                                                           "Task",
                                                           "Scripts and events",
                                                           "JS parsing",
                                                           "JIT compiling",
                                                           "Deoptimisation",
                                                           "GC",
                                                           "HTML parsing",
                                                           "CSS parsing",
                                                           "Style",
                                                           "Layout",
                                                           "Paint",
                                                           "Disk",
                                                           "File",
                                                           "Hard fault",
                                                           "Network",
                                                           "Interrupt",
                                                           "Focus"});
  static_assert(kNames.size() == static_cast<size_t>(kLastSliceCategory) + 1);
  return kNames[static_cast<size_t>(category)];
}

std::optional<SliceCategory> FindSliceCategory(std::string_view name) {
  for (size_t value = 1; value <= static_cast<size_t>(kLastSliceCategory); ++value) {
    const auto category = static_cast<SliceCategory>(value);
    if (name == NameOf(category)) return category;
  }
  return std::nullopt;
}

std::optional<SliceCategory> SliceOfLabel(std::string_view label) {
  const std::optional<SliceCategory> category = FindSliceCategory(label);
  if (category && (IsLabel(*category) || category == SliceCategory::kScript)) return category;
  return std::nullopt;
}

}  // namespace tracelode
