#include "trace/raw_stack_pool.h"

#include <utility>

namespace tracelode {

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
    for (const Fingerprint& fingerprint : fingerprints) fingerprints_.Prefetch(fingerprint);
    for (size_t i = 0; i < stacks.size(); ++i) {
      indexes[i] = fingerprints_.Intern(fingerprints[i]);
      if (indexes[i].value() < addresses_.size()) continue;
      const size_t depth = stacks[i].addresses.size() / stacks[i].pointer_size;
      added.emplace_back(stacks[i], storage_.Allocate(depth));
      addresses_.Add(added.back().second);
      address_count_ += depth;
    }
  }

  // Touching fresh memory is the slow part, and needs no lock.
  for (const auto& [stack, storage] : added) {
    ByteReader reader(stack.addresses);
    for (uint64_t& address : storage) address = reader.Pointer(stack.pointer_size);
  }
  return indexes;
}

}  // namespace tracelode
