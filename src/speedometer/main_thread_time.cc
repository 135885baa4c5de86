#include "speedometer/main_thread_time.h"

#include "compare/breakdown.h"
#include "compare/comparison.h"

namespace tracelode::speedometer {

std::map<std::string, TimeNs> SplitIntervals(const Trace& trace,
                                             std::span<const Marker* const> intervals,
                                             Labeller& labeller) {
  std::vector<ThreadIndex> threads;
  TimeNs unexplained = 0;
  for (const Marker* interval : intervals) {
    threads.push_back(interval->thread);
    AddChecked(unexplained, interval->time.end - interval->time.begin);
  }
  const Selection selection =
      Selection(trace, {.picked_threads = threads, .include_open_waits = true})
          .During(trace, intervals);

  std::map<std::string, TimeNs> times;
  const auto add = [&](std::string_view row, TimeNs time) {
    if (time > 0) times[std::string(row)] += time;
    unexplained -= time;
  };
  const Profile profile = BuildProfile(trace, kWallMetric, selection);
  for (const auto& [label, weight] : BreakDownByLabel(profile.stacks, labeller)) {
    add(label, weight.detail);
    add(kOffCpu, weight.value - weight.detail);
  }
  // Without waits, the time between the samples stands for them.
  add(trace.waits.size() > 0 ? kUnlabelled : kOffCpu, unexplained);
  return times;
}

}  // namespace tracelode::speedometer
