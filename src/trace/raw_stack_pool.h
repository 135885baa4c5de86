#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/byte_reader.h"
#include "base/fingerprint.h"
#include "base/probing_map.h"
#include "base/table.h"

namespace tracelode {

using RawStackIndex = Index<struct RawStackTag>;

// A stack as a file holds it: little-endian addresses, the innermost first.
struct RecordedStack {
  Bytes addresses;
  uint8_t pointer_size = 8;
};

// Keeps each distinct run of addresses once, until it is known what code they were. A repeated
// stack costs one hash and is never decoded.
class RawStackPool {
 public:
  // Interns many stacks under one lock. Safe from several threads.
  std::vector<RawStackIndex> Intern(std::span<const RecordedStack> stacks);

  // The rest is for use after all interning has finished.
  const std::span<const uint64_t>& operator[](RawStackIndex index) const {
    return addresses_[index];
  }
  size_t size() const { return addresses_.size(); }
  uint64_t address_count() const { return address_count_; }

 private:
  std::mutex mutex_;
  ProbingMap<Fingerprint, RawStackIndex> indexes_;
  Table<RawStackIndex, std::span<const uint64_t>> addresses_;
  Arena<uint64_t> storage_;
  uint64_t address_count_ = 0;
};

}  // namespace tracelode
