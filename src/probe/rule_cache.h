#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "probe/loaded_rules.h"
#include "unwind/architecture.h"

// The unwind rules of the return addresses that this process's stack walks have met.
namespace tracelode::probe {

constexpr uint64_t kWordBytes = sizeof(uint64_t);

// The rules of nearly all calls, in 30 bits.
struct ShortRule {
  enum Kind : uint32_t {
    kUnknown,
    kByStackPointer,
    kByFramePointer,
    kUndescribed,  // The frame pointer is all there is to try.
    kOutermost,
    kOther,  // It must be worked out each time.
  };
  static constexpr int kBits = 30;

  Kind kind() const { return static_cast<Kind>(bits & 7); }
  // From the frame address down to the caller's frame pointer. 0 if that is still in its register.
  uint64_t saved_distance() const { return (bits >> 3 & 0xFF) * kWordBytes; }
  uint64_t frame_size() const { return (bits >> 11) * kWordBytes; }

  uint32_t bits = 0;
};

inline ShortRule Shorten(const unwind::FrameRule& rule) {
  using unwind::FrameRule;
  using unwind::SavedValue;
  const FrameRule& usual = unwind::kFramePointerRule;
  if (rule.kind == FrameRule::Kind::kUndescribed) return {ShortRule::kUndescribed};
  if (rule.kind == FrameRule::Kind::kOutermost) return {ShortRule::kOutermost};
  if (rule.kind != FrameRule::Kind::kDescribed || rule.is_loaded || rule.is_signal_frame ||
      rule.return_address != usual.return_address) {
    return {ShortRule::kOther};
  }
  const SavedValue& saved = rule.kept[0];
  if (rule.base == usual.base && rule.offset == usual.offset && saved == usual.kept[0]) {
    return {ShortRule::kByFramePointer};
  }
  const bool is_saved = saved.kind == SavedValue::Kind::kNearFrameAddress;
  const uint32_t distance = is_saved ? -saved.offset : 0;
  const uint32_t size = rule.offset;
  const bool fits = rule.base == unwind::kStackPointer && (distance | size) % kWordBytes == 0 &&
                    (is_saved ? distance > 0 : saved.kind == SavedValue::Kind::kUnchanged) &&
                    distance <= std::min(size, 0xFFU * 8) && size > 0 && size < (8U << 19);
  return {fits ? ShortRule::kByStackPointer | distance / 8 << 3 | size / 8 << 11
               : ShortRule::kOther};
}

// Shared by all threads. An entry is one word, so it is never seen half written. Its place and the
// bits above its rule together are the whole address.
class RuleCache {
 public:
  ShortRule At(uint64_t return_address) {
    const ShortRule rule = Find(return_address);
    return rule.kind() == ShortRule::kUnknown ? Learn(return_address) : rule;
  }

  ShortRule Find(uint64_t return_address) {
    const uint64_t tag = return_address >> kSetBits;
    for (const std::atomic<uint64_t>& entry : SetOf(return_address)) {
      const uint64_t rest = entry.load(std::memory_order_relaxed) - (tag << ShortRule::kBits);
      if (rest >> ShortRule::kBits == 0) [[likely]] {
        return {static_cast<uint32_t>(rest)};
      }
    }
    return {};
  }

  // Pages that were never used stay so.
  void Clear() {
    for (Set& set : sets_) {
      for (std::atomic<uint64_t>& entry : set) {
        if (entry.load(std::memory_order_relaxed) != 0) entry = 0;
      }
    }
  }

  static bool MayBeCode(uint64_t address) {
    constexpr uint64_t kLowest = uint64_t{1} << kSetBits;
    constexpr uint64_t kHighest = uint64_t{1} << (64 - ShortRule::kBits + kSetBits);
    return address >= kLowest && address < kHighest;
  }

 private:
  static constexpr int kSetBits = 14;
  using Set = std::array<std::atomic<uint64_t>, 2>;

  Set& SetOf(uint64_t return_address) {
    return sets_[(return_address ^ return_address >> kSetBits) % sets_.size()];
  }

  [[gnu::noinline]] ShortRule Learn(uint64_t return_address) {
    Set& set = SetOf(return_address);
    const ShortRule rule = Shorten(LoadedRuleAt(return_address - 1));
    set[1] = set[0].load();
    set[0] = return_address >> kSetBits << ShortRule::kBits | rule.bits;
    return rule;
  }

  std::array<Set, size_t{1} << kSetBits> sets_;
};

}  // namespace tracelode::probe
