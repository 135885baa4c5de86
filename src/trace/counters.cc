#include "trace/counters.h"

#include <algorithm>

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

}  // namespace tracelode
