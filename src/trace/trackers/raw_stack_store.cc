#include "trace/trackers/raw_stack_store.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/containers/mix_bits.h"
#include "base/containers/prefetch.h"

namespace tracelode {
namespace {

constexpr size_t kTrunkSlots = size_t{1} << 15;
// A trunk is found by any multiple of this many outer frames.
constexpr size_t kTrunkStep = 8;
// With more frames of its own, a stack is stored whole, so that later ones can share those too.
constexpr size_t kMostOwnFrames = 24;

}  // namespace

StoredStack RawStackStore::Keep(const RecordedStack& stack) {
  trunks_.resize(kTrunkSlots);
  Widen(stack);
  HashOuterParts();
  const std::span<const uint64_t> shared = FindSharedPart();
  const size_t own_count = addresses_.size() - shared.size();
  if (!shared.empty() && own_count <= kMostOwnFrames)
    return {storage_.Copy(std::span(addresses_).first(own_count)), shared};

  const std::span<const uint64_t> whole = storage_.Copy(addresses_);
  for (const uint64_t hash : outer_hashes_) trunks_[hash % kTrunkSlots] = {hash, whole};
  return {whole};
}

void RawStackStore::Widen(const RecordedStack& stack) {
  addresses_.resize(stack.addresses.size() / stack.pointer_size);
  if (stack.pointer_size == sizeof(uint64_t)) {
    std::memcpy(addresses_.data(), stack.addresses.data(), addresses_.size() * sizeof(uint64_t));
    return;
  }
  ByteReader reader(stack.addresses);
  for (uint64_t& address : addresses_) address = reader.U32();
}

// The hash can be weak, because addresses are compared before they are shared.
void RawStackStore::HashOuterParts() {
  outer_hashes_.clear();
  uint64_t hash = 0;
  for (std::span rest = addresses_; rest.size() > kTrunkStep;
       rest = rest.first(rest.size() - kTrunkStep)) {
    for (const uint64_t address : rest.last(kTrunkStep)) hash = std::rotl(hash, 7) + address;
    outer_hashes_.push_back(MixBits(hash));
    PrefetchMemory(&trunks_[outer_hashes_.back() % kTrunkSlots]);
  }
}

std::span<const uint64_t> RawStackStore::FindSharedPart() const {
  for (auto hash = outer_hashes_.rbegin(); hash != outer_hashes_.rend(); ++hash) {
    const Trunk& trunk = trunks_[*hash % kTrunkSlots];
    if (trunk.hash != *hash) continue;
    const auto first_own = std::mismatch(addresses_.rbegin(), addresses_.rend() - 1,
                                         trunk.addresses.rbegin(), trunk.addresses.rend())
                               .first;
    return trunk.addresses.last(first_own - addresses_.rbegin());
  }
  return {};
}

}  // namespace tracelode
