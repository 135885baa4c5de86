#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/etl/container/logfile_header.h"
#include "trace/model/time.h"

namespace tracelode::etl {

// Places one file's timestamps on the trace's time line.
class Clock {
 public:
  // `origin` is the header of the earliest file on this clock, and lies at `origin_time`.
  Clock(const LogfileHeader& origin, TimeNs origin_time);

  // Nothing for a timestamp more than a year from the origin, which only damage explains.
  std::optional<TimeNs> ToTime(int64_t ticks) const {
    int64_t elapsed = 0;
    if (__builtin_sub_overflow(ticks, origin_ticks_, &elapsed) || elapsed > reach_ ||
        elapsed < -reach_) {
      return std::nullopt;
    }
    if (whole_ns_per_tick_ != 0) return origin_time_ + elapsed * whole_ns_per_tick_;
    // In two steps, because elapsed * kNsPerSecond overflows within hours.
    return origin_time_ + elapsed / frequency_ * kNsPerSecond +
           elapsed % frequency_ * kNsPerSecond / frequency_;
  }

  // For times that programs read from the performance counter and put into payloads. Nothing if
  // the session used another clock.
  std::optional<TimeNs> FromCounterTicks(uint64_t ticks) const;
  std::optional<TimeNs> FromCounterMicroseconds(uint64_t microseconds) const;
  // What that counter read at the trace's start, in nanoseconds.
  std::optional<uint64_t> CounterAtStart() const;

 private:
  static constexpr int64_t kNsPerSecond = 1'000'000'000;

  bool is_performance_counter_;
  int64_t frequency_;
  int64_t whole_ns_per_tick_;  // 0 if a tick is no whole number of nanoseconds.
  int64_t reach_;
  int64_t origin_ticks_;
  TimeNs origin_time_;
};

// Ticks per second, if the header names a clock that makes sense.
std::optional<int64_t> ClockFrequency(const LogfileHeader& header);

bool AreFromOneBoot(const LogfileHeader& a, const LogfileHeader& b);

struct AlignedClocks {
  std::vector<Clock> clocks;  // One a header.
  uint64_t start_filetime = 0;
};

// Files on one clock share their raw timestamps. Different clocks are matched by wall time.
AlignedClocks AlignClocks(std::span<const LogfileHeader> headers);

}  // namespace tracelode::etl
