#include "compare/run_checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/engines/speedometer_intervals.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

constexpr auto kDamage =
    std::to_array<std::string_view>({"browser_handed_off", "damaged_archive", "damaged_buffers",
                                     "damaged_chunks", "session_ended_early", "size_limit_reached",
                                     "truncated_file", "truncated_tlode", "wrapped_file"});

struct Loss {
  std::string_view kind;
  std::optional<MetricData> spoils;  // Otherwise all.
  bool counts_events = false;        // Then a few among many do not matter.
};

constexpr auto kLosses = std::to_array<Loss>({
    {.kind = "lost_events", .counts_events = true},
    {.kind = "lost_buffers"},
    {.kind = "unfollowed_processes"},
    {.kind = "lost_samples", .spoils = MetricData::kSamples, .counts_events = true},
    {.kind = "kernel_time_unsampled", .spoils = MetricData::kSamples, .counts_events = true},
    {.kind = "throttled_sampling", .spoils = MetricData::kSamples},
    {.kind = "unpaired_context_switches", .spoils = MetricData::kWaits, .counts_events = true},
    {.kind = "lost_heap_events", .spoils = MetricData::kHeaps, .counts_events = true},
    {.kind = "lost_js_heap_profiles", .spoils = MetricData::kHeaps},
    {.kind = "js_heap_unread", .spoils = MetricData::kHeaps},
    {.kind = "heap_profiler_missing", .spoils = MetricData::kHeaps},
    {.kind = "lost_faults", .spoils = MetricData::kStackEvents, .counts_events = true},
    {.kind = "lost_vm_calls", .spoils = MetricData::kAddressSpaces, .counts_events = true},
});

// How many events the trace has of those that a metric weighs.
size_t EventCountOf(const Metric& metric, const Trace& trace) {
  if (metric.data == MetricData::kSamples) return trace.samples.size();
  if (metric.data == MetricData::kWaits) return trace.waits.size();
  if (metric.data == MetricData::kHeaps) return trace.heap.blocks.size();
  if (metric.data == MetricData::kAddressSpaces) return trace.vm.events.size();
  // A recording's events each stand for many faults, and a file's for one sample.
  size_t count = 0;
  for (const StackEvent& event : trace.stack_events)
    count += metric.name == kPageFaults ? event.value : 1;
  return count;
}

// A recorder that infers samples has made up for those that it lost.
bool MakesUpForLosses(const Metric& metric, const Trace& trace) {
  const Column<SampleFlags>& flags = trace.samples.flags;
  return metric.weighs_samples() &&
         std::any_of(flags.begin(), flags.end(), [](SampleFlags one) { return one.is_inferred; });
}

std::optional<std::string> DoubtAboutProblems(const std::string& run, const Metric& metric,
                                              const Trace& trace) {
  constexpr size_t kEventsForOneLoss = 100;
  const size_t events = EventCountOf(metric, trace);
  const bool is_complete = MakesUpForLosses(metric, trace);
  for (const Problem& problem : trace.problems) {
    if (std::find(kDamage.begin(), kDamage.end(), problem.kind) != kDamage.end())
      return fmt::format("{} is cut short or damaged ({})", run, problem.kind);
    for (const Loss& loss : kLosses) {
      if (loss.kind != problem.kind || is_complete ||
          loss.spoils.value_or(metric.data) != metric.data)
        continue;
      if (loss.counts_events && problem.count <= events / kEventsForOneLoss) continue;
      return fmt::format("{} lacks a part of its data ({} {})", run, problem.kind,
                         FormatCount(problem.count));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> RunChecker::DoubtAbout(const std::string& run, const Trace& trace,
                                                  const Selection& selection) {
  if (auto doubt = DoubtAboutProblems(run, metric_, trace)) return doubt;
  if (auto doubt = DoubtAboutEnd(run, trace.recording.command_end)) return doubt;
  // For the other metrics, nothing can be the right answer.
  if (metric_.weighs_samples()) {
    bool is_empty = true;
    metric_.list_events(trace, selection,
                        [&](ThreadIndex, const TimedStack&) { is_empty = false; });
    if (is_empty) return fmt::format("{} has no samples in the selection", run);
  }
  return counts_scored_intervals_ ? DoubtAboutIntervals(run, trace) : std::nullopt;
}

// Some commands always fail, and a server is always stopped. So runs need only end alike.
std::optional<std::string> RunChecker::DoubtAboutEnd(const std::string& run, CommandEnd end) {
  if (end.is_crash()) return fmt::format("the command of {} {}", run, end.Describe());
  if (!end_) end_ = {run, end};
  const CommandEnd first = end_->value;
  const bool may_be_alike =
      (!end.is_known() || !first.is_known()) && !end.is_failure() && !first.is_failure();
  if (end == first || may_be_alike) {
    if (end.is_known()) end_ = {run, end};
    return std::nullopt;
  }
  return fmt::format("the command of {} {}, but that of {} {}", run, end.Describe(), end_->run,
                     first.Describe());
}

std::optional<std::string> RunChecker::DoubtAboutIntervals(const std::string& run,
                                                           const Trace& trace) {
  const int64_t count = std::count_if(
      trace.markers.rows.begin(), trace.markers.rows.end(), [&](const Marker& marker) {
        return marker.is_interval && !StepOfInterval(trace.strings[marker.name]).empty();
      });
  if (!intervals_) intervals_ = {run, count};
  if (count == intervals_->value) return std::nullopt;
  return fmt::format("{} has {} scored intervals, but {} has {}", run, count, intervals_->run,
                     intervals_->value);
}

}  // namespace tracelode
