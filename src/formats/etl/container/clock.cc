#include "formats/etl/container/clock.h"

#include <algorithm>

namespace tracelode::etl {
namespace {

constexpr int64_t kFiletimePerSecond = 10'000'000;
// What the performance counter runs at on current Windows.
constexpr int64_t kUsualFrequency = 10'000'000;
constexpr int64_t kSecondsPerYear = int64_t{366} * 24 * 3600;

bool ShareClock(const LogfileHeader& a, const LogfileHeader& b) {
  return a.clock_type == b.clock_type && AreFromOneBoot(a, b) &&
         ClockFrequency(a).value_or(kUsualFrequency) == ClockFrequency(b).value_or(kUsualFrequency);
}

const LogfileHeader& OriginOf(const LogfileHeader& header, std::span<const LogfileHeader> headers) {
  const LogfileHeader* origin = &header;
  for (const LogfileHeader& other : headers) {
    const bool is_better =
        std::pair(other.is_guessed, other.ticks) < std::pair(origin->is_guessed, origin->ticks);
    if (is_better && ShareClock(header, other)) origin = &other;
  }
  return *origin;
}

}  // namespace

Clock::Clock(const LogfileHeader& origin, TimeNs origin_time)
    : is_performance_counter_(origin.clock_type == ClockType::kPerformanceCounter),
      frequency_(ClockFrequency(origin).value_or(kUsualFrequency)),
      whole_ns_per_tick_(kNsPerSecond % frequency_ == 0 ? kNsPerSecond / frequency_ : 0),
      reach_(frequency_ * kSecondsPerYear),
      origin_ticks_(origin.ticks),
      origin_time_(origin_time) {}

std::optional<TimeNs> Clock::FromCounterTicks(uint64_t ticks) const {
  if (!is_performance_counter_ || ticks == 0 || ticks > INT64_MAX) return std::nullopt;
  return ToTime(static_cast<int64_t>(ticks));
}

std::optional<TimeNs> Clock::FromCounterMicroseconds(uint64_t microseconds) const {
  constexpr uint64_t kPerSecond = 1'000'000;
  const uint64_t seconds = microseconds / kPerSecond;
  if (seconds > 20 * kSecondsPerYear) return std::nullopt;
  return FromCounterTicks(seconds * frequency_ +
                          microseconds % kPerSecond * frequency_ / kPerSecond);
}

std::optional<uint64_t> Clock::CounterAtStart() const {
  if (!is_performance_counter_) return std::nullopt;
  const auto ticks = static_cast<uint64_t>(origin_ticks_);
  return ticks / frequency_ * kNsPerSecond + ticks % frequency_ * kNsPerSecond / frequency_ -
         origin_time_;
}

std::optional<int64_t> ClockFrequency(const LogfileHeader& header) {
  uint64_t frequency = 0;
  switch (header.clock_type) {
    case ClockType::kPerformanceCounter:
      frequency = header.counter_frequency;
      break;
    case ClockType::kSystemTime:
      frequency = kFiletimePerSecond;
      break;
    case ClockType::kCpuCycles:
      frequency = uint64_t{header.cpu_mhz} * 1'000'000;
      break;
  }
  // The upper limit keeps a second's ticks times 10^9 within 63 bits.
  if (frequency < 1000 || frequency > 9'000'000'000) return std::nullopt;
  return frequency;
}

bool AreFromOneBoot(const LogfileHeader& a, const LogfileHeader& b) {
  // Windows moves the boot time when it corrects the wall clock.
  constexpr uint64_t kTolerance = 10 * kFiletimePerSecond;
  const auto [earlier, later] = std::minmax(a.boot_filetime, b.boot_filetime);
  return a.is_guessed || b.is_guessed || later - earlier <= kTolerance;
}

AlignedClocks AlignClocks(std::span<const LogfileHeader> headers) {
  constexpr uint64_t kLongestOffset = 50 * kSecondsPerYear * kFiletimePerSecond;
  AlignedClocks aligned = {.start_filetime = UINT64_MAX};
  for (const LogfileHeader& header : headers) {
    aligned.start_filetime =
        std::min(aligned.start_filetime, OriginOf(header, headers).start_filetime);
  }
  for (const LogfileHeader& header : headers) {
    const LogfileHeader& origin = OriginOf(header, headers);
    const uint64_t offset =
        std::min(origin.start_filetime - aligned.start_filetime, kLongestOffset);
    aligned.clocks.emplace_back(origin, static_cast<TimeNs>(offset * 100));
  }
  return aligned;
}

}  // namespace tracelode::etl
