#include "trace/trackers/prefix_cache.h"

#include "base/containers/hash.h"
#include "base/containers/prefetch.h"

namespace tracelode {

void PrefixCache::AppendKeys(ProcessIndex process, StackIndex callers,
                             std::span<const uint64_t> addresses,
                             std::vector<Fingerprint>& keys) const {
  Fingerprint key = {MixBits(uint64_t{process.value()} << 32 | callers.value())};
  for (; addresses.size() > kStep; addresses = addresses.first(addresses.size() - kStep)) {
    const std::span<const uint64_t> step = addresses.last(kStep);
    const Fingerprint own =
        FingerprintOf({reinterpret_cast<const uint8_t*>(step.data()), step.size_bytes()});
    key = {MixBits(key.low + own.low),
           static_cast<uint32_t>(MixBits(key.low ^ key.high) + own.high)};
    keys.push_back(key);
    PrefetchMemory(&entries_[SlotOf(key)]);
  }
}

}  // namespace tracelode
