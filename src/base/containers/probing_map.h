#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "base/containers/column.h"
#include "base/containers/hash.h"
#include "base/containers/prefetch.h"

namespace tracelode {

// A hash map for the few loops that do millions of lookups in more memory than the CPU caches.
// Unlike HashMap it can prefetch, which hides most of their cost. It cannot erase, and a
// default-made Key marks a free slot, so that must never be looked up.
template <typename Key, typename Value>
class ProbingMap {
 public:
  size_t size() const { return size_; }

  void Reserve(size_t size) {
    const size_t capacity = std::bit_ceil(size + size / 2 + 1);
    if (capacity > slots_.size()) GrowTo(capacity);
  }

  // Hints that `key` will be looked up soon.
  void Prefetch(const Key& key) const { PrefetchMemory(&slots_[Hash()(key) & mask_]); }

  // Safe from several threads while nothing is added.
  const Value* Find(const Key& key) const {
    const Slot& slot = slots_[PositionOf(key)];
    return slot.key == key ? &slot.value : nullptr;
  }

  // Adds a default value if the key is new. The result is valid until the next one is added.
  Value& operator[](const Key& key) {
    size_t position = PositionOf(key);
    if (slots_[position].key != key) {
      if (++size_ * 3 > slots_.size() * 2) {
        GrowTo(slots_.size() * 2);
        position = PositionOf(key);
      }
      slots_[position].key = key;
    }
    return slots_[position].value;
  }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key != Key()) visit(slot.key, slot.value);
    }
  }

 private:
  static constexpr size_t kFirstCapacity = 64;

  struct Slot {
    Key key{};
    Value value{};
  };

  // The key's slot, or the free one that it would take.
  size_t PositionOf(const Key& key) const {
    size_t position = Hash()(key) & mask_;
    while (slots_[position].key != key && slots_[position].key != Key()) {
      position = (position + 1) & mask_;
    }
    return position;
  }

  void GrowTo(size_t capacity) {
    const Column<Slot> old = std::exchange(slots_, Column<Slot>(capacity));
    mask_ = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.key != Key()) slots_[PositionOf(slot.key)] = slot;
    }
  }

  Column<Slot> slots_ = Column<Slot>(kFirstCapacity);
  size_t mask_ = kFirstCapacity - 1;
  size_t size_ = 0;
};

}  // namespace tracelode
