#pragma once

#include "analysis/metrics/activity.h"
#include "base/json/json_writer.h"

// The profiler's categories: those of kinds of code, and then those of slices. The first is for
// whatever has no other.
namespace tracelode::firefox {

constexpr size_t CategoryOf(Activity activity) {
  return static_cast<size_t>(activity);
}

constexpr size_t CategoryOf(SliceCategory slice) {
  return slice == SliceCategory::kNone ? 0 : kActivityCount + static_cast<size_t>(slice) - 1;
}

// The key "categories".
void WriteCategories(JsonWriter& json);

}  // namespace tracelode::firefox
