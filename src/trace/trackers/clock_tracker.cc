#include "trace/trackers/clock_tracker.h"

#include <algorithm>

namespace tracelode {

void ClockTracker::AddSnapshot(std::span<const ClockTimestamp> timestamps) {
  const auto monotonic =
      std::find_if(timestamps.begin(), timestamps.end(),
                   [](const ClockTimestamp& other) { return other.clock == ClockId::kMonotonic; });
  if (monotonic == timestamps.end()) return;
  for (const auto& [clock, nanoseconds] : timestamps) {
    if (clock != ClockId::kMonotonic) snapshots_[clock][nanoseconds] = monotonic->nanoseconds;
  }
}

std::optional<uint64_t> ClockTracker::ToMonotonic(ClockTimestamp timestamp) const {
  if (timestamp.clock == ClockId::kMonotonic) return timestamp.nanoseconds;
  const auto known = snapshots_.find(timestamp.clock);
  if (known == snapshots_.end()) return std::nullopt;
  auto snapshot = known->second.upper_bound(timestamp.nanoseconds);
  if (snapshot != known->second.begin()) --snapshot;
  return snapshot->second + (timestamp.nanoseconds - snapshot->first);
}

}  // namespace tracelode
