#include "speedometer/scored_intervals.h"

#include <algorithm>
#include <map>

#include "analysis/engines/speedometer_intervals.h"
#include "base/containers/search.h"

namespace tracelode::speedometer {
namespace {

constexpr TimeNs kLargestClockError = 100'000;

}  // namespace

void CheckScoredIntervals(const Trace& trace, std::span<const PageMeasure> measures,
                          CycleResult& result) {
  std::map<std::string_view, std::vector<TimeRange>> in_page;
  for (const PageMeasure& measure : measures) {
    if (!StepOfInterval(measure.name).empty()) in_page[measure.name].push_back(measure.time);
  }
  std::map<std::string_view, std::vector<TimeRange>> in_trace;
  for (const Marker& marker : trace.markers.rows) {
    if (marker.is_interval) in_trace[trace.strings[marker.name]].push_back(marker.time);
  }

  // The two clocks start at different moments, so each edge should be off by the same amount.
  std::vector<TimeNs> offsets;
  for (auto& [name, measured] : in_page) {
    const std::vector<TimeRange>& marked = in_trace[name];
    result.scored_intervals += measured.size();
    if (marked.size() != measured.size()) {
      result.missing_intervals += measured.size() - std::min(marked.size(), measured.size() - 1);
      continue;
    }
    SortBy(measured, &TimeRange::begin);
    for (size_t i = 0; i < marked.size(); ++i) {
      offsets.push_back(marked[i].begin - measured[i].begin);
      offsets.push_back(marked[i].end - measured[i].end);
    }
  }
  if (offsets.empty()) return;
  std::vector<TimeNs> sorted = offsets;
  std::sort(sorted.begin(), sorted.end());
  const TimeNs usual = sorted[sorted.size() / 2];
  for (size_t i = 0; i < offsets.size(); i += 2) {
    const TimeNs error = std::max(std::abs(offsets[i] - usual), std::abs(offsets[i + 1] - usual));
    result.inexact_intervals += error > kLargestClockError ? 1 : 0;
    result.clock_error = std::max(result.clock_error, error);
  }
}

std::vector<const Marker*> ScoredIntervalsOf(const Trace& trace, std::string_view part) {
  const size_t slash = part.find('/');
  const bool is_suite = slash == std::string_view::npos;
  const std::string dotted =
      std::string(part.substr(0, slash)).append(".").append(is_suite ? "" : part.substr(slash + 1));
  std::vector<const Marker*> intervals;
  for (const Marker& marker : trace.markers.rows) {
    const std::string_view step = StepOfInterval(trace.strings[marker.name]);
    if (marker.is_interval && (is_suite ? step.starts_with(dotted) : step == dotted))
      intervals.push_back(&marker);
  }
  return intervals;
}

}  // namespace tracelode::speedometer
