#include "trace/trackers/counter_tracker.h"

#include <algorithm>
#include <utility>

#include "trace/model/heap.h"

namespace tracelode {

void CounterTracker::Set(CounterIndex counter, TimeNs time, int64_t value) {
  // Differences of such values cannot overflow.
  constexpr int64_t kLimit = int64_t{1} << 60;
  value = std::clamp(value, -kLimit, kLimit);
  Latest& latest = latest_.GrowTo(counter);
  if (time < latest.time) return;
  const bool is_first = latest.time == kBeforeTrace;
  const bool has_changed = is_first || value != latest.value;
  if (has_changed) {
    if (!is_first && !latest.is_added)
      tables_.points.push_back({latest.time, latest.value, counter});
    tables_.points.push_back({time, value, counter});
  }
  latest = {time, value, has_changed};
}

void CounterTracker::SetChange(CounterIndex counter, TimeNs time, int64_t value) {
  const Latest latest = latest_.GrowTo(counter);
  if (latest.time != kBeforeTrace && latest.time < time - 1) Set(counter, time - 1, latest.value);
  // Threads report a little out of order, and the last word counts.
  Set(counter, std::max(time, latest.time), value);
}

void LevelCounter::Flush(CounterTracker& tracker) {
  if (std::exchange(stretch_end_, kBeforeTrace) == kBeforeTrace) return;
  tracker.Set(counter_, peak_time_, RoundEstimate(peak_));
  tracker.Set(counter_, latest_, RoundEstimate(level_));
}

void LevelCounter::BeginStretch(TimeNs time, CounterTracker& tracker) {
  constexpr TimeNs kStretch = 5'000'000;
  Flush(tracker);
  // What was there at the trace's start did not come from nothing.
  if (time > 0) tracker.Set(counter_, time - 1, RoundEstimate(level_));
  stretch_end_ = time + kStretch;
  peak_ = -1;
}

}  // namespace tracelode
