#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/containers/column.h"
#include "base/containers/fingerprint.h"
#include "trace/code/address_resolver.h"

namespace tracelode {

struct ResolvedStack {
  StackIndex stack;
  UnnamedFrames unnamed;
};

// Remembers what the outer parts of recent stacks resolved to. In real traces a new stack shares
// about three quarters of its frames with earlier ones, and only the rest needs resolving.
class PrefixCache {
 public:
  // Prefixes are multiples of this many frames.
  static constexpr size_t kStep = 8;

  struct Entry {
    Fingerprint key;
    ResolvedStack resolved;
    TimeRange valid = {0, 0};
  };

  // Appends the key of each prefix, shortest first. None reaches the innermost frame, which alone
  // is no return address.
  void AppendKeys(ProcessIndex process, StackIndex callers, std::span<const uint64_t> addresses,
                  std::vector<Fingerprint>& keys) const;

  const Entry* Find(const Fingerprint& key, TimeNs time) const {
    const Entry& entry = entries_[SlotOf(key)];
    return entry.key == key && entry.valid.Contains(time) ? &entry : nullptr;
  }

  // Takes the place of whatever was in its slot.
  void Add(const Entry& entry) { entries_[SlotOf(entry.key)] = entry; }

 private:
  static constexpr int kSlotBits = 16;

  static size_t SlotOf(const Fingerprint& key) { return key.low >> (64 - kSlotBits); }

  Column<Entry> entries_ = Column<Entry>(size_t{1} << kSlotBits);
};

}  // namespace tracelode
