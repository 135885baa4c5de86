#include "analysis/engines/speedometer_intervals.h"

#include <algorithm>
#include <array>

namespace tracelode {
namespace {

constexpr auto kScoredEndings = std::to_array<std::string_view>({"-sync", "-async"});

}  // namespace

std::string_view StepOfInterval(std::string_view name) {
  for (const std::string_view ending : kScoredEndings) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return {};
}

std::vector<std::string> ScoredIntervalGlobs(const Trace& trace) {
  std::vector<std::string> globs;
  for (const std::string_view ending : kScoredEndings) {
    const auto is_scored = [&](const Marker& marker) {
      return marker.is_interval && trace.strings[marker.name].ends_with(ending);
    };
    if (std::any_of(trace.markers.rows.begin(), trace.markers.rows.end(), is_scored)) {
      globs.push_back("*" + std::string(ending));
    }
  }
  return globs;
}

}  // namespace tracelode
