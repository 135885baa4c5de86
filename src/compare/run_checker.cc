#include "compare/run_checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/scored_names.h"

namespace tracelode {

std::optional<std::string> RunChecker::DoubtAbout(const std::string& run, const Trace& trace,
                                                  const Selection& selection) {
  constexpr auto kDamage = std::to_array<std::string_view>(
      {"damaged_archive", "damaged_buffers", "damaged_chunks", "session_ended_early",
       "size_limit_reached", "truncated_file", "truncated_tlode", "wrapped_file"});
  for (const Problem& problem : trace.problems) {
    if (std::find(kDamage.begin(), kDamage.end(), problem.kind) == kDamage.end()) continue;
    return fmt::format("{} is cut short or damaged ({})", run, problem.kind);
  }
  // For the other metrics, nothing can be the right answer.
  if (&metric_ == &kCpuMetric) {
    bool is_empty = true;
    metric_.list_events(trace, selection,
                        [&](ThreadIndex, const TimedStack&) { is_empty = false; });
    if (is_empty) return fmt::format("{} has no samples in the selection", run);
  }
  if (!counts_scored_intervals_) return std::nullopt;
  const int64_t intervals = std::count_if(
      trace.markers.rows.begin(), trace.markers.rows.end(), [&](const Marker& marker) {
        return marker.is_interval && !StepOfInterval(trace.strings[marker.name]).empty();
      });
  if (first_run_.empty()) std::tie(first_run_, first_intervals_) = std::pair(run, intervals);
  if (intervals == first_intervals_) return std::nullopt;
  return fmt::format("{} has {} scored intervals, but {} has {}", run, intervals, first_run_,
                     first_intervals_);
}

}  // namespace tracelode
