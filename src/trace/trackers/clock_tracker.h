#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

namespace tracelode {

// Perfetto's numbers. A trace may use others too.
enum class ClockId : uint32_t { kMonotonic = 3, kBoot = 6 };

struct ClockTimestamp {
  ClockId clock = ClockId::kMonotonic;
  uint64_t nanoseconds = 0;
};

// Puts timestamps of any clock on the monotonic one. Clocks drift apart: the boot clock runs on
// while the machine is suspended, and the monotonic clock does not.
class ClockTracker {
 public:
  // What several clocks showed at one moment. It is of no use without the monotonic clock.
  void AddSnapshot(std::span<const ClockTimestamp> timestamps);

  // By the latest snapshot before it, or else the first. Nothing if no snapshot has its clock.
  std::optional<uint64_t> ToMonotonic(ClockTimestamp timestamp) const;

 private:
  // For each clock, the monotonic time by its own.
  std::map<ClockId, std::map<uint64_t, uint64_t>> snapshots_;
};

}  // namespace tracelode
