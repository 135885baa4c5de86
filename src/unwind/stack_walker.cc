#include "unwind/stack_walker.h"

namespace tracelode::unwind {
namespace {

constexpr uint64_t kWordSize = sizeof(uint64_t);

bool FollowsFramePointer(const FrameRule& rule) {
  return rule.kind == FrameRule::Kind::kUndescribed ||
         (rule.kind == FrameRule::Kind::kDescribed && !rule.is_loaded &&
          rule.base == kFramePointer && rule.offset == kFramePointerRule.offset &&
          rule.kept[0] == kFramePointerRule.kept[0]);
}

class Walk {
 public:
  Walk(const ThreadSnapshot& thread, CodeSpace& code, std::vector<WalkedFrame>& frames)
      : thread_(thread),
        code_(code),
        frames_(frames),
        registers_(thread.registers),
        stack_start_(thread.registers.Get(kStackPointer).value_or(0)) {}

  bool Run() {
    WalkedFrame frame = {registers_.Get(kInstructionPointer).value_or(0)};
    frames_.push_back(frame);
    const FrameRule* found = code_.RuleAt(frame.address);
    bool came_by_frame_pointer = false;

    while (found != nullptr && found->kind != FrameRule::Kind::kUnsupported) {
      if (found->kind == FrameRule::Kind::kOutermost) return true;
      FrameRule rule = *found;
      if (rule.kind == FrameRule::Kind::kUndescribed) {
        // This is how the ABI marks the outermost frame.
        if (came_by_frame_pointer && registers_.Get(kFramePointer) == 0) return true;
        rule = frame.is_return_address ? kFramePointerRule : RuleOfInterruptedCode(frame.address);
      }
      came_by_frame_pointer = FollowsFramePointer(rule);
      const std::optional<uint64_t> caller = Leave(rule, frame);
      if (!caller) return came_by_frame_pointer && FollowChain();

      frame = {*caller, !rule.is_signal_frame};
      found = code_.RuleAt(frame.instruction());
      if (found != nullptr) frames_.push_back(frame);
    }
    return false;
  }

 private:
  std::optional<uint64_t> Load(uint64_t address) const {
    const Bytes word = SliceOf(thread_.stack, address - stack_start_, kWordSize);
    return word.size() == kWordSize ? std::optional(LoadOrZero<uint64_t>(word, 0)) : std::nullopt;
  }

  bool HoldsCodeAddress(uint64_t address) {
    const std::optional<uint64_t> word = Load(address);
    return word && code_.HasCodeAt(*word - 1);
  }

  // Interrupted code may be in a prologue, an epilogue or a function that has no frame at all.
  FrameRule RuleOfInterruptedCode(uint64_t address) {
    // Reading the code is costly, and needless unless a return address could be near.
    constexpr uint64_t kNearby = 6 * kWordSize;
    const uint64_t top = registers_.Get(kStackPointer).value_or(0);
    const uint64_t frame_size = registers_.Get(kFramePointer).value_or(0) - top;
    bool is_possible = false;
    for (uint64_t distance = 0; distance < std::min(frame_size, kNearby); distance += kWordSize) {
      is_possible = is_possible || HoldsCodeAddress(top + distance);
    }
    if (!is_possible) return kFramePointerRule;

    const std::optional<FrameRule> rule = RuleOutsideFrame(
        address,
        [&](uint64_t at, std::span<uint8_t> buffer) { return code_.ReadCode(at, buffer); });
    const bool fits = rule && HoldsCodeAddress(top + rule->offset + rule->return_address.offset);
    return fits ? *rule : kFramePointerRule;
  }

  // Makes the registers the caller's, and returns its address. On failure they are unchanged.
  std::optional<uint64_t> Leave(const FrameRule& rule, const WalkedFrame& frame) {
    const std::optional<uint64_t> base = registers_.Get(rule.base);
    if (!base) return std::nullopt;
    uint64_t frame_address = *base + rule.offset;
    if (rule.is_loaded) {
      const std::optional<uint64_t> loaded = Load(frame_address);
      if (!loaded) return std::nullopt;
      frame_address = *loaded + rule.addend;
    }
    // Each step must go outwards, so that a walk ends. vfork alone keeps nothing on the stack.
    const uint64_t top = registers_.Get(kStackPointer).value_or(0);
    const bool may_stay = !frame.is_return_address && !rule.is_signal_frame;
    if (frame_address < top || (frame_address == top && !may_stay)) return std::nullopt;

    const std::optional<uint64_t> caller = Restore(rule.return_address, {}, frame_address);
    if (!caller) return std::nullopt;
    std::array<std::optional<uint64_t>, kKeptRegisters.size()> kept;
    for (size_t i = 0; i < kept.size(); ++i) {
      kept[i] = Restore(rule.kept[i], registers_.Get(kKeptRegisters[i]), frame_address);
    }
    registers_.Forget();
    registers_.Set(kStackPointer, frame_address);
    for (size_t i = 0; i < kept.size(); ++i) registers_.Set(kKeptRegisters[i], kept[i]);
    return caller;
  }

  std::optional<uint64_t> Restore(const SavedValue& saved, std::optional<uint64_t> current,
                                  uint64_t frame_address) const {
    switch (saved.kind) {
      case SavedValue::Kind::kUnchanged:
        return current;
      case SavedValue::Kind::kNearFrameAddress:
        // Tables go on naming a register's slot after an epilogue has popped it.
        if (frame_address + saved.offset < registers_.Get(kStackPointer)) return current;
        return Load(frame_address + saved.offset);
      case SavedValue::Kind::kNearRegister: {
        const std::optional<uint64_t> base = registers_.Get(saved.base);
        return base ? Load(*base + saved.offset) : std::nullopt;
      }
      case SavedValue::Kind::kInRegister:
        return registers_.Get(saved.base);
      case SavedValue::Kind::kUnknown:
        break;
    }
    return std::nullopt;
  }

  // The chain's position after the frame in which the copy ended, if it passed through that frame.
  std::optional<size_t> JoinChain() const {
    std::optional<uint64_t> link = thread_.registers.Get(kFramePointer);
    for (size_t next = 1; link && next < thread_.chain.size(); ++next) {
      if (link == registers_.Get(kFramePointer)) return next;
      link = Load(*link);
    }
    return std::nullopt;
  }

  // The chain is true for as long as each function on it keeps a frame pointer.
  bool FollowChain() {
    const std::optional<size_t> next = JoinChain();
    if (!next) return false;
    for (const uint64_t address : thread_.chain.subspan(*next)) {
      const WalkedFrame frame = {address, true};
      const FrameRule* rule = code_.RuleAt(frame.instruction());
      if (rule == nullptr) return false;
      frames_.push_back(frame);
      if (!FollowsFramePointer(*rule)) return rule->kind == FrameRule::Kind::kOutermost;
    }
    return false;
  }

  const ThreadSnapshot& thread_;
  CodeSpace& code_;
  std::vector<WalkedFrame>& frames_;
  Registers registers_;
  uint64_t stack_start_;
};

}  // namespace

bool WalkStack(const ThreadSnapshot& thread, CodeSpace& code, std::vector<WalkedFrame>& frames) {
  return Walk(thread, code, frames).Run();
}

}  // namespace tracelode::unwind
