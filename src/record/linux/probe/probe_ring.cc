#include "record/linux/probe/probe_ring.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/io/byte_reader.h"

namespace tracelode::record {

std::optional<ProbeRing> ProbeRing::Open(const Descriptor& file, size_t slot_count,
                                         size_t file_size) {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct stat status = {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 ||
      static_cast<size_t>(status.st_size) != file_size) {
    return std::nullopt;
  }
  SharedMemory memory(file, file_size);
  if (LoadOrZero<uint64_t>(memory.bytes(), 0) != probe::kRingMagic) return std::nullopt;
  return ProbeRing(std::move(memory), slot_count);
}

bool ProbeRing::HasStartedBy(uint64_t origin, TimeNs time) const {
  const uint64_t start = header().start_time;
  return TimeSince(origin, start) < time || start > ReadClock(CLOCK_MONOTONIC);
}

TimeNs RingPace::TimeToNextVisit(TimeNs now) {
  constexpr double kWantedShare = 0.25;
  const auto elapsed = static_cast<double>(now - std::exchange(visited_at_, now) + kMillisecond);
  return static_cast<TimeNs>(elapsed * kWantedShare /
                             std::max(std::exchange(taken_share_, 0), 0.01));
}

}  // namespace tracelode::record
