#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracelode {

// What a browser or runtime says that it was doing. A marker that has one is a slice. .tlode files
// hold these values, so a new one goes at the end.
enum class SliceCategory : uint8_t {
  kNone,
  // These may overlap, and each has a track of its own.
  kFrame,
  kInput,
  kRequest,
  kNavigation,
  // The rest nest on their thread.
  kTask,
  kScript,
  kJsParsing,
  kJitCompiling,
  kDeoptimisation,
  kGc,
  kHtmlParsing,
  kCssParsing,
  kStyle,
  kLayout,
  kPaint,
};
constexpr SliceCategory kLastSliceCategory = SliceCategory::kPaint;

// Empty for kNone.
std::string_view NameOf(SliceCategory category);
// The category whose name a label frame has, if any.
std::optional<SliceCategory> SliceOfLabel(std::string_view label);

constexpr bool NestsOnThread(SliceCategory category) {
  return category >= SliceCategory::kTask;
}

// Whether its name is the label of all that runs inside it. A task or a script can do anything.
constexpr bool IsLabel(SliceCategory category) {
  return category > SliceCategory::kScript;
}

}  // namespace tracelode
