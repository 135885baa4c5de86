#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracelode {

// What a browser, runtime or system says that it was doing. A marker that has one is a slice.
// .tlode files hold these values, so a new one goes at the end.
enum class SliceCategory : uint8_t {
  kNone,
  // These may overlap, and each has a track of its own.
  kFrame,
  kInput,
  kRequest,
  kNavigation,
  // These nest on their thread.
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
  // What the operating system did. These have tracks of their own too.
  kDisk,
  kFile,
  kHardFault,
  kNetwork,
  kInterrupt,
  kFocus,
};
constexpr SliceCategory kLastSliceCategory = SliceCategory::kFocus;

// Empty for kNone.
std::string_view NameOf(SliceCategory category);
std::optional<SliceCategory> FindSliceCategory(std::string_view name);
// The category whose name a label frame has, if any.
std::optional<SliceCategory> SliceOfLabel(std::string_view label);

constexpr bool NestsOnThread(SliceCategory category) {
  return category >= SliceCategory::kTask && category <= SliceCategory::kPaint;
}

// Whether its name is the label of all that runs inside it. A task or a script can do anything.
constexpr bool IsLabel(SliceCategory category) {
  return category > SliceCategory::kScript && NestsOnThread(category);
}

}  // namespace tracelode
