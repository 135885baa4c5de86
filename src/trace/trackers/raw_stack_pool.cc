#include "trace/trackers/raw_stack_pool.h"

namespace tracelode {

RawStackStore& RawStackPool::AddStore() {
  const std::lock_guard lock(mutex_);
  return stores_.emplace_back();
}

std::vector<RawStackIndex> RawStackPool::Intern(std::span<const RecordedStack> stacks,
                                                RawStackStore& store) {
  std::vector<Fingerprint> fingerprints(stacks.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    fingerprints[i] = FingerprintOf(stacks[i].addresses);
    fingerprints[i].high += stacks[i].pointer_size;
  }

  std::vector<RawStackIndex> indexes(stacks.size());
  std::vector<size_t> added;
  std::unique_lock lock(mutex_);
  for (const Fingerprint& fingerprint : fingerprints) indexes_.Prefetch(fingerprint);
  for (size_t i = 0; i < stacks.size(); ++i) {
    RawStackIndex& index = indexes_[fingerprints[i]];
    if (!index.valid()) {
      index = stacks_.Add({});
      added.push_back(i);
    }
    indexes[i] = index;
  }
  lock.unlock();
  if (added.empty()) return indexes;

  // Storing is the slow part, and needs no lock.
  std::vector<StoredStack> stored;
  stored.reserve(added.size());
  for (const size_t position : added) stored.push_back(store.Keep(stacks[position]));

  lock.lock();
  for (size_t i = 0; i < added.size(); ++i) {
    stacks_[indexes[added[i]]] = stored[i];
    address_count_ += stored[i].size();
  }
  return indexes;
}

}  // namespace tracelode
