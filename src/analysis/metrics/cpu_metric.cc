#include <fmt/format.h>

#include "analysis/metrics/activity.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/profile.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// Returns how many idle samples it left out.
template <typename Visit>
uint64_t ForEachSelectedSample(const SampleTable& samples, const Selection& selection,
                               const Visit& visit) {
  const bool include_idle = selection.request().include_idle;
  const auto [first, last] = samples.RowsIn(selection.request().time);
  uint64_t idle_left_out = 0;
  for (size_t row = first; row < last; ++row) {
    if (!selection.Contains(samples.thread[row], samples.time[row])) continue;
    if (samples.flags[row].is_idle && !include_idle) {
      ++idle_left_out;
    } else {
      visit(row);
    }
  }
  return idle_left_out;
}

template <Unit kUnit>
Weight WeightOfSample(TimeNs period) {
  return kUnit == Unit::kSamples ? Weight{1, period} : Weight{period, 1};
}

template <Unit kUnit>
void ListSamples(const Trace& trace, const Selection& selection, const TimedStackSink& sink) {
  ForEachSelectedSample(trace.samples, selection, [&](size_t row) {
    const Sample sample = trace.samples[row];
    const TimeNs length =
        kUnit == Unit::kSamples ? ShownPeriod(sample.period_ns) : sample.period_ns;
    sink(sample.thread, {sample.stack,
                         {sample.time, sample.time + length},
                         WeightOfSample<kUnit>(sample.period_ns).value});
  });
}

std::string ExplainLackOfSamples(const Trace& trace) {
  if (!trace.heap.heaps.empty())
    return "The trace has no CPU samples, but it has heap data; try --metric heap-live.";
  if (!trace.vm.spaces.empty())
    return "The trace has no CPU samples; try --metric vm-committed, or 'tracelode address-space'.";
  if (!trace.stack_event_types.empty())
    return fmt::format("The trace has no CPU samples; try --metric {}.",
                       DefaultMetricOf(trace).name);
  const std::string& format = trace.recording.source_format();
  std::string note = "The trace has no CPU samples.";
  for (const Problem& problem : trace.problems) {
    if (problem.kind == kUnreadData.id && !problem.places.empty())
      note += fmt::format(" Of what it has, Tracelode does not read: {}.",
                          fmt::join(problem.places, ", "));
  }
  if (format == "etl") {
    note +=
        " ETW records samples with xperf -on PROC_THREAD+LOADER+PROFILE -stackwalk Profile, or "
        "wpr -start CPU.";
  } else if ((format == "linux" || format == "perf") && !trace.problems.Has(kUnreadData)) {
    note += " The program may have run for too short a time.";
  }
  if (!trace.markers.rows.empty() || !trace.counters.counters.empty())
    note += " 'tracelode info' lists its markers and counters.";
  return note;
}

template <Unit kUnit>
void CollectSamples(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  constexpr uint64_t kNotableShare = 20;
  const SampleTable& samples = trace.samples;
  uint64_t count = 0;
  uint64_t stackless = 0;
  const uint64_t idle_left_out = ForEachSelectedSample(samples, selection, [&](size_t row) {
    profile.Add(samples.thread[row], samples.stack[row],
                WeightOfSample<kUnit>(samples.period_ns[row]));
    ++count;
    stackless += samples.flags[row].is_inferred && !samples.flags[row].has_stack ? 1 : 0;
  });

  if (stackless > count / kNotableShare) {
    profile.AddNote(
        "[kernel] is time in the kernel that has no stack: page faults, scheduling, and the calls "
        "of sandboxed, static or attached programs. [not sampled] is mostly the end of each "
        "thread. A recording as root has more stacks.");
  }
  if (samples.size() == 0) {
    profile.AddNote(ExplainLackOfSamples(trace));
  } else if (idle_left_out > 0) {
    profile.AddNote(
        fmt::format("{} left out; --idle includes them.",
                    FormatCountOf(idle_left_out, "idle sample is", "idle samples are")));
  } else if (count == 0 && !trace.markers.rows.empty() &&
             trace.recording.source_format() != "linux") {
    profile.AddNote(
        "The file has no samples there. 'tracelode info' lists its markers, and 'report --tasks' a "
        "browser's tasks.");
  }
}

bool HasSamples(const Trace& trace) {
  return trace.samples.size() > 0;
}

Metric CpuMetricFor(const Trace& trace);

// Counts would mislead where samples stand for different times.
const Metric kCpuTimeMetric = {.name = "cpu",
                               .meaning = "time on a CPU",
                               .unit = Unit::kNanoseconds,
                               .detail_name = "samples",
                               .detail_unit = Unit::kSamples,
                               .data = MetricData::kSamples,
                               .filters = {.idle = true},
                               .is_recorded = HasSamples,
                               .collect = CollectSamples<Unit::kNanoseconds>,
                               .list_events = ListSamples<Unit::kNanoseconds>,
                               .form_for = CpuMetricFor};

Metric CpuMetricFor(const Trace& trace) {
  return trace.samples.HaveOnePeriod() ? kCpuMetric : kCpuTimeMetric;
}

}  // namespace

const Metric kCpuMetric = {.name = "cpu",
                           .meaning = "samples on a CPU",
                           .unit = Unit::kSamples,
                           .detail_name = "time",
                           .detail_unit = Unit::kNanoseconds,
                           .data = MetricData::kSamples,
                           .filters = {.idle = true},
                           .is_recorded = HasSamples,
                           .collect = CollectSamples<Unit::kSamples>,
                           .list_events = ListSamples<Unit::kSamples>,
                           .form_for = CpuMetricFor};

}  // namespace tracelode
