#include <fmt/core.h>

#include "analysis/activity.h"
#include "analysis/metric.h"
#include "analysis/profile.h"
#include "base/units.h"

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

void ListSamples(const Trace& trace, const Selection& selection, const TimedStackSink& sink) {
  ForEachSelectedSample(trace.samples, selection, [&](size_t row) {
    const Sample sample = trace.samples[row];
    sink(sample.thread,
         {sample.stack, {sample.time, sample.time + ShownPeriod(sample.period_ns)}, 1});
  });
}

void CollectSamples(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  const SampleTable& samples = trace.samples;
  const uint64_t idle_left_out = ForEachSelectedSample(samples, selection, [&](size_t row) {
    profile.Add(samples.thread[row], samples.stack[row], {1, samples.period_ns[row]});
  });

  if (samples.size() == 0 && !trace.heap.heaps.empty()) {
    profile.AddNote("The trace has no CPU samples, but it has heap data; try --metric heap-live.");
  } else if (samples.size() == 0 && !trace.vm.spaces.empty()) {
    profile.AddNote(
        "The trace has no CPU samples; try --metric vm-committed, or 'tracelode address-space'.");
  } else if (samples.size() == 0) {
    profile.AddNote(
        "The trace has no CPU samples. The program may have run for too short a time. ETW records "
        "them with xperf -on PROC_THREAD+LOADER+PROFILE "
        "-stackwalk Profile, or wpr -start CPU.");
  } else if (idle_left_out > 0) {
    profile.AddNote(
        fmt::format("{} left out; --idle includes them.",
                    FormatCountOf(idle_left_out, "idle sample is", "idle samples are")));
  }
}

}  // namespace

const Metric kCpuMetric = {
    .name = "cpu",
    .meaning = "samples on a CPU",
    .unit = Unit::kSamples,
    .detail_name = "time",
    .detail_unit = Unit::kNanoseconds,
    .is_recorded = [](const Trace& trace) { return trace.samples.size() > 0; },
    .collect = CollectSamples,
    .list_events = ListSamples};

}  // namespace tracelode
