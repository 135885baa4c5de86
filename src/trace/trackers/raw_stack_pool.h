#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "base/containers/fingerprint.h"
#include "base/containers/probing_map.h"
#include "base/containers/table.h"
#include "base/io/byte_reader.h"
#include "trace/trackers/raw_stack_store.h"

namespace tracelode {

using RawStackIndex = Index<struct RawStackTag>;

// Keeps each distinct run of addresses once, until it is known what code they were. A repeated
// stack costs one hash and is never decoded.
class RawStackPool {
 public:
  // Each thread that interns needs its own.
  RawStackStore& AddStore();
  // Interns many stacks at once. Safe from several threads.
  std::vector<RawStackIndex> Intern(std::span<const RecordedStack> stacks, RawStackStore& store);

  // The rest is for use after all interning has finished.
  const StoredStack& operator[](RawStackIndex index) const { return stacks_[index]; }
  size_t size() const { return stacks_.size(); }
  uint64_t address_count() const { return address_count_; }

 private:
  std::mutex mutex_;
  ProbingMap<Fingerprint, RawStackIndex> indexes_;
  Table<RawStackIndex, StoredStack> stacks_;
  std::deque<RawStackStore> stores_;
  uint64_t address_count_ = 0;
};

}  // namespace tracelode
