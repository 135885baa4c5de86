#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/containers/arena.h"
#include "base/io/byte_reader.h"

namespace tracelode {

// A stack as a file holds it: little-endian addresses, the innermost first.
struct RecordedStack {
  Bytes addresses;
  uint8_t pointer_size = 8;
};

// Its addresses, innermost first, are those of `own` and then those of `shared`.
struct StoredStack {
  std::span<const uint64_t> own;  // Never empty.
  std::span<const uint64_t> shared;

  size_t size() const { return own.size() + shared.size(); }
  uint64_t innermost() const { return own.front(); }
  uint64_t outermost() const { return shared.empty() ? own.back() : shared.back(); }
};

// The memory of many stacks. Most differ from an earlier one only in their inner frames, and take
// room only for those.
class RawStackStore {
 public:
  // The stack must not be empty.
  StoredStack Keep(const RecordedStack& stack);

 private:
  // A stack that is stored whole, under the hash of some of its outer frames.
  struct Trunk {
    uint64_t hash = 0;
    std::span<const uint64_t> addresses;
  };

  void Widen(const RecordedStack& stack);
  void HashOuterParts();
  std::span<const uint64_t> FindSharedPart() const;

  Arena<uint64_t> storage_;
  // A trunk takes the place of whatever was in its slot.
  std::vector<Trunk> trunks_;

  // Of the stack in hand.
  std::vector<uint64_t> addresses_;
  std::vector<uint64_t> outer_hashes_;  // The shortest part's first.
};

}  // namespace tracelode
