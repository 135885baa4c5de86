#include "trace/raw_stack_pool.h"

#include <cstring>
#include <utility>

namespace tracelode {
namespace {

void Widen(const RecordedStack& stack, std::span<uint64_t> addresses) {
  if (stack.pointer_size == sizeof(uint64_t)) {
    std::memcpy(addresses.data(), stack.addresses.data(), addresses.size_bytes());
    return;
  }
  ByteReader reader(stack.addresses);
  for (uint64_t& address : addresses) address = reader.U32();
}

}  // namespace

std::vector<RawStackIndex> RawStackPool::Intern(std::span<const RecordedStack> stacks) {
  std::vector<Fingerprint> fingerprints(stacks.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    fingerprints[i] = FingerprintOf(stacks[i].addresses);
    fingerprints[i].high += stacks[i].pointer_size;
  }

  std::vector<RawStackIndex> indexes(stacks.size());
  std::vector<std::pair<RecordedStack, std::span<uint64_t>>> added;
  {
    const std::lock_guard lock(mutex_);
    for (const Fingerprint& fingerprint : fingerprints) indexes_.Prefetch(fingerprint);
    for (size_t i = 0; i < stacks.size(); ++i) {
      RawStackIndex& index = indexes_[fingerprints[i]];
      if (!index.valid()) {
        const size_t depth = stacks[i].addresses.size() / stacks[i].pointer_size;
        added.emplace_back(stacks[i], storage_.Allocate(depth));
        index = addresses_.Add(added.back().second);
        address_count_ += depth;
      }
      indexes[i] = index;
    }
  }

  // Touching fresh memory is the slow part, and needs no lock.
  for (const auto& [stack, storage] : added) Widen(stack, storage);
  return indexes;
}

}  // namespace tracelode
