#pragma once

#include <vector>

#include "base/json/json_stream.h"
#include "formats/gecko/gecko_profile.h"
#include "formats/gecko/processed_stacks.h"

namespace tracelode::gecko {

// In the profile's own times.
std::vector<GeckoMarker> MarkersOf(const ProcessedJson& profile, const ProcessedThread& thread,
                                   ProcessedStacks& stacks, StringPool& strings);

inline TimeNs FromMilliseconds(std::optional<double> milliseconds) {
  return json::Scalar{.number = milliseconds.value_or(0)}.Scaled(kMillisecond);
}

}  // namespace tracelode::gecko
