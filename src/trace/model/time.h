#pragma once

#include <algorithm>
#include <cstdint>

namespace tracelode {

// Nanoseconds since the trace's start.
using TimeNs = int64_t;

constexpr TimeNs kMillisecond = 1'000'000;
constexpr TimeNs kSecond = 1000 * kMillisecond;

// The ends of a lifetime that the trace did not see.
constexpr TimeNs kBeforeTrace = INT64_MIN;
constexpr TimeNs kAfterTrace = INT64_MAX;

// A clock's timestamp as a time of the trace. It is bounded, so that sums of times cannot overflow.
constexpr TimeNs TimeSince(uint64_t origin, uint64_t timestamp) {
  constexpr TimeNs kFarthest = TimeNs{1} << 60;
  return std::clamp(static_cast<TimeNs>(timestamp - origin), -kFarthest, kFarthest);
}

// From `begin` up to, but not including, `end`.
struct TimeRange {
  TimeNs begin = kBeforeTrace;
  TimeNs end = kAfterTrace;

  bool empty() const { return end <= begin; }
  bool Contains(TimeNs time) const { return time >= begin && time < end; }
  TimeRange Intersect(const TimeRange& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  void Widen(const TimeRange& other) {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const TimeRange&) const = default;
};

// What Widen() starts from.
constexpr TimeRange kNever = {kAfterTrace, kBeforeTrace};

}  // namespace tracelode
