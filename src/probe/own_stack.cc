#include "probe/own_stack.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <optional>

#include "probe/loaded_rules.h"
#include "probe/rule_cache.h"
#include "probe/system.h"
#include "unwind/architecture.h"

// The linker puts these at the two ends of the probe's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start;
extern "C" [[gnu::visibility("hidden")]] const char __etext;

namespace tracelode::probe {
namespace {

using unwind::FrameRule;
using unwind::SavedValue;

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

// How far a walk has come. The frame at `site` is not counted yet.
struct Cursor {
  CallSite site;
  uint64_t hash = 0;
  uint64_t depth = 0;
  bool came_by_frame_pointer = false;

  bool HasFrame() const { return depth < kMostFrames && RuleCache::MayBeCode(site.return_address); }
  void CountFrame() {
    ++depth;
    hash = std::rotl((hash ^ site.return_address) * 0x9E3779B97F4A7C15, 31);
  }

  // The stack must be readable up to the caller's stack pointer.
  void LeaveByFramePointer() {
    const uint64_t frame = site.frame_pointer;
    site = {WordAt(frame + kWordBytes), frame + 2 * kWordBytes, WordAt(frame)};
    came_by_frame_pointer = true;
  }
  void LeaveByStackPointer(ShortRule rule) {
    site.stack_pointer += rule.frame_size();
    site.return_address = WordAt(site.stack_pointer - kWordBytes);
    if (rule.saved_distance() != 0)
      site.frame_pointer = WordAt(site.stack_pointer - rule.saved_distance());
    came_by_frame_pointer = false;
  }
};

// Finding the next frame waits for two loads: a return address, and then its rule. Where the last
// walk met the same rule, the CPU predicts this branch, and goes ahead with the remembered copy.
ShortRule Anticipate(ShortRule found, uint32_t& latest) {
  const uint32_t expected = latest;
  uint32_t copy = expected;
  asm("" : "+r"(copy));  // Or the compiler would return `found`, which it knows to be equal.
  if (found.bits == expected) [[likely]] {
    return {copy};
  }
  latest = found.bits;
  return found;
}

// Most frames need no call and no new page, so this loop keeps all it has in registers.
[[gnu::noinline]] void PassKnownFrames(Cursor& start, uint64_t readable_end, OwnStack& stack) {
  Cursor cursor = start;
  while (cursor.HasFrame()) {
    const auto [address, top, frame_pointer] = cursor.site;
    ShortRule rule = rule_cache.Find(address);
    if (rule.kind() == ShortRule::kByStackPointer) {
      rule = Anticipate(rule, stack.latest_rules[top / 16 % stack.latest_rules.size()]);
      if (top + rule.frame_size() > readable_end) break;
      cursor.CountFrame();
      cursor.LeaveByStackPointer(rule);
    } else if (rule.kind() == ShortRule::kByFramePointer && frame_pointer >= top &&
               frame_pointer <= readable_end - 2 * kWordBytes) {
      cursor.CountFrame();
      cursor.LeaveByFramePointer();
    } else {
      break;
    }
  }
  start = cursor;
}

}  // namespace

WalkResult OwnStack::Walk(const CallSite& start, FrameSink* sink) {
  Cursor cursor = {.site = start, .hash = unload_count.load(std::memory_order_relaxed) + 1};
  uint64_t readable_begin = PageOf(start.stack_pointer - 1);
  uint64_t readable_end = readable_begin + kPageSize;
  bool is_whole = false;

  while (cursor.HasFrame()) {
    const auto [address, top, frame_pointer] = cursor.site;
    if (cursor.depth > 0 || !skips_own_module || !IsInProbe(address)) {
      if (sink != nullptr) sink->Add(address);
      cursor.CountFrame();
    }
    const ShortRule rule = rule_cache.At(address);
    if (rule.kind() == ShortRule::kOther) {
      bool is_interrupted = false;
      cursor.site = LeaveByWholeRule(cursor.site, is_interrupted);
      if (is_interrupted) readable_end = readable_begin = PageOf(cursor.site.stack_pointer);
      if (cursor.site.stack_pointer <= (is_interrupted ? 0 : top)) break;
      continue;
    }

    const bool is_by_size = rule.kind() == ShortRule::kByStackPointer;
    const uint64_t frame_address =
        is_by_size ? top + rule.frame_size() : frame_pointer + 2 * kWordBytes;
    if (rule.kind() == ShortRule::kOutermost ||
        (!is_by_size && (frame_pointer < top || frame_address < frame_pointer))) {
      // A frame pointer of zero is how the ABI marks the outermost frame.
      is_whole = rule.kind() == ShortRule::kOutermost ||
                 (cursor.came_by_frame_pointer && frame_pointer == 0);
      break;
    }
    if (frame_address > readable_end) {
      readable_end = ExtendReadable(readable_end, frame_address, *this);
      if (frame_address > readable_end) break;
    }
    if (is_by_size) {
      cursor.LeaveByStackPointer(rule);
    } else {
      cursor.LeaveByFramePointer();
    }
    if (sink == nullptr && cursor.depth > 0) PassKnownFrames(cursor, readable_end, *this);
  }

  if (is_whole) {
    known_begin =
        readable_end == known_end ? std::min(known_begin, readable_begin) : readable_begin;
    known_end = readable_end;
  }
  return {cursor.hash, cursor.depth, is_whole};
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
