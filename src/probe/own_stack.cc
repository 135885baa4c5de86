#include "probe/own_stack.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <optional>

#include "probe/loaded_rules.h"
#include "probe/system.h"
#include "unwind/architecture.h"

// The linker puts these at the two ends of the probe's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start;
extern "C" [[gnu::visibility("hidden")]] const char __etext;

namespace tracelode::probe {
namespace {

using unwind::FrameRule;
using unwind::SavedValue;

constexpr uint64_t kWordBytes = sizeof(uint64_t);

// The rules of nearly all calls, in 30 bits.
struct ShortRule {
  enum Kind : uint32_t {
    kByStackPointer = 1,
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

ShortRule Shorten(const FrameRule& rule) {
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
    const uint64_t tag = return_address >> kSetBits;
    Set& set = sets_[(return_address ^ tag) % sets_.size()];
    for (const std::atomic<uint64_t>& entry : set) {
      const uint64_t rest = entry.load(std::memory_order_relaxed) - (tag << ShortRule::kBits);
      if (rest >> ShortRule::kBits == 0) [[likely]] {
        return {static_cast<uint32_t>(rest)};
      }
    }
    return Learn(return_address, set);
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

  [[gnu::noinline]] static ShortRule Learn(uint64_t return_address, Set& set) {
    const ShortRule rule = Shorten(LoadedRuleAt(return_address - 1));
    set[1] = set[0].load();
    set[0] = return_address >> kSetBits << ShortRule::kBits | rule.bits;
    return rule;
  }

  std::array<Set, size_t{1} << kSetBits> sets_;
};

constinit RuleCache rule_cache = {};
constinit std::atomic<uint64_t> unload_count = 0;

uint64_t WordAt(uint64_t address) {
  return *reinterpret_cast<const uint64_t*>(address);
}

// A frame pointer can hold anything, so pages are tried before they are read. Returns the end of
// readable memory, having gone on from `end` towards `wanted`.
[[gnu::noinline]] uint64_t ExtendReadable(uint64_t end, uint64_t wanted, const OwnStack& stack) {
  constexpr uint64_t kLargestFrame = uint64_t{16} << 20;
  if (wanted - end > kLargestFrame) return end;
  while (end < wanted) {
    if (end >= stack.known_begin && end < stack.known_end) {
      end = stack.known_end;
    } else if (IsReadable(end)) {
      end += kPageSize;
    } else {
      break;
    }
  }
  return end;
}

// For realigned stacks and signal frames. The result's stack pointer is 0 if there is no way on.
[[gnu::noinline]] CallSite LeaveByWholeRule(const CallSite site, bool& is_interrupted) {
  const FrameRule rule = LoadedRuleAt(site.return_address - 1);
  const auto value_of = [&](uint8_t number) {
    if (number == unwind::kStackPointer) return site.stack_pointer;
    return number == unwind::kFramePointer ? site.frame_pointer : 0;
  };
  const auto load = [](uint64_t address) { return IsReadable(address) ? WordAt(address) : 0; };
  if (rule.kind != FrameRule::Kind::kDescribed || value_of(rule.base) == 0) return {};

  uint64_t frame_address = value_of(rule.base) + rule.offset;
  if (rule.is_loaded) frame_address = load(frame_address) + rule.addend;
  const auto restore = [&](const SavedValue& saved, uint64_t current) -> uint64_t {
    if (saved.kind == SavedValue::Kind::kNearFrameAddress)
      return load(frame_address + saved.offset);
    if (saved.kind == SavedValue::Kind::kNearRegister)
      return load(value_of(saved.base) + saved.offset);
    return saved.kind == SavedValue::Kind::kUnchanged ? current : 0;
  };
  is_interrupted = rule.is_signal_frame;
  if (!IsReadable(frame_address)) return {};
  // An interrupted instruction is made to look like the call before a return address.
  return {restore(rule.return_address, 0) + (is_interrupted ? 1 : 0), frame_address,
          restore(rule.kept[0], site.frame_pointer)};
}

bool IsInProbe(uint64_t address) {
  return address >= reinterpret_cast<uint64_t>(&__ehdr_start) &&
         address <= reinterpret_cast<uint64_t>(&__etext);
}

uint64_t PageOf(uint64_t address) {
  return address / kPageSize * kPageSize;
}

}  // namespace

WalkResult OwnStack::Walk(const CallSite& start, FrameSink* sink) {
  auto [address, top, frame_pointer] = start;
  uint64_t readable_begin = PageOf(top - 1);
  uint64_t readable_end = readable_begin + kPageSize;
  uint64_t hash = unload_count.load(std::memory_order_relaxed) + 1;
  uint64_t count = 0;
  bool came_by_frame_pointer = false;
  bool is_whole = false;

  while (count < kMostFrames && RuleCache::MayBeCode(address)) {
    if (count > 0 || !skips_own_module || !IsInProbe(address)) {
      if (sink != nullptr) [[unlikely]] {
        sink->Add(address);
      }
      ++count;
      hash = std::rotl((hash ^ address) * 0x9E3779B97F4A7C15, 31);
    }
    const ShortRule rule = rule_cache.At(address);
    uint64_t frame_address = frame_pointer + 2 * kWordBytes;
    uint64_t saved_distance = 2 * kWordBytes;
    if (rule.kind() == ShortRule::kByStackPointer) {
      frame_address = top + rule.frame_size();
      saved_distance = rule.saved_distance();
    } else if (rule.kind() == ShortRule::kOther) {
      bool is_interrupted = false;
      const CallSite caller = LeaveByWholeRule({address, top, frame_pointer}, is_interrupted);
      if (is_interrupted) readable_end = readable_begin = PageOf(caller.stack_pointer);
      if (caller.stack_pointer <= (is_interrupted ? 0 : top)) break;
      address = caller.return_address;
      top = caller.stack_pointer;
      frame_pointer = caller.frame_pointer;
      continue;
    } else if (rule.kind() == ShortRule::kOutermost || frame_pointer < top ||
               frame_address < frame_pointer) {
      // A frame pointer of zero is how the ABI marks the outermost frame.
      is_whole =
          rule.kind() == ShortRule::kOutermost || (came_by_frame_pointer && frame_pointer == 0);
      break;
    }

    if (frame_address > readable_end) {
      readable_end = ExtendReadable(readable_end, frame_address, *this);
      if (frame_address > readable_end) break;
    }
    came_by_frame_pointer = rule.kind() != ShortRule::kByStackPointer;
    address = WordAt(frame_address - kWordBytes);
    if (saved_distance != 0) frame_pointer = WordAt(frame_address - saved_distance);
    top = frame_address;
  }

  if (is_whole) {
    known_begin =
        readable_end == known_end ? std::min(known_begin, readable_begin) : readable_begin;
    known_end = readable_end;
  }
  return {hash, count, is_whole};
}

bool OwnStack::HasRoomToWalk(const CallSite& start) const {
  constexpr uint64_t kNeeded = 4096;
  const uint64_t top = start.stack_pointer;
  // A walk that begins on an alternate stack makes only the usual one known.
  if (top >= known_begin && top < known_end) return true;
  stack_t alternate = {};
  SystemCall(SYS_sigaltstack, nullptr, &alternate);
  return (alternate.ss_flags & SS_ONSTACK) == 0 ||
         top - reinterpret_cast<uint64_t>(alternate.ss_sp) >= kNeeded;
}

void ForgetLoadedCode() {
  rule_cache.Clear();
  ++unload_count;
}

}  // namespace tracelode::probe
