#include <fmt/core.h>

#include "analysis/metric.h"
#include "analysis/profile.h"
#include "base/units.h"

namespace tracelode {
namespace {

void CollectSamples(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  const SampleTable& samples = trace.samples;
  const bool include_idle = selection.request().include_idle;
  uint64_t idle_left_out = 0;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (!selection.Contains(samples.thread[row], samples.time[row])) continue;
    if (samples.flags[row].is_idle && !include_idle) {
      ++idle_left_out;
    } else {
      profile.Add(samples.thread[row], samples.stack[row], {1, samples.period_ns[row]});
    }
  }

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

const Metric kCpuMetric = {.name = "cpu",
                           .unit = Unit::kSamples,
                           .detail_name = "time",
                           .detail_unit = Unit::kNanoseconds,
                           .collect = CollectSamples};

}  // namespace tracelode
