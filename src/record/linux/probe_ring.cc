#include "record/linux/probe_ring.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/byte_reader.h"

namespace tracelode::record {

std::optional<ProbeRing> ProbeRing::Open(const Descriptor& file, uint64_t interval) {
  const size_t size = probe::RingSizeFor(interval);
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct stat status = {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 ||
      static_cast<size_t>(status.st_size) != size) {
    return std::nullopt;
  }
  SharedMemory memory(file, size);
  if (LoadOrZero<uint64_t>(memory.bytes(), 0) != probe::kRingMagic) return std::nullopt;
  return ProbeRing(std::move(memory), probe::SlotCountFor(interval));
}

}  // namespace tracelode::record
