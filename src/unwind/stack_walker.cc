#include "unwind/stack_walker.h"

#include <algorithm>

#include "base/containers/prefetch.h"

namespace tracelode::unwind {
namespace {

constexpr uint64_t kWordSize = sizeof(uint64_t);

// Stands for a value that is not known. No address is like it, and std::optional would double
// the cost of a walk.
constexpr uint64_t kUnknownWord = uint64_t{1} << 63;

bool FollowsFramePointer(const FrameRule& rule) {
  return rule.kind == FrameRule::Kind::kUndescribed ||
         (rule.base == kFramePointer && rule.kind == FrameRule::Kind::kDescribed &&
          !rule.is_loaded && rule.offset == kFramePointerRule.offset &&
          rule.kept[0] == kFramePointerRule.kept[0]);
}

class Walk {
 public:
  Walk(const ThreadSnapshot& thread, CodeSpace& code, std::vector<WalkedFrame>& frames,
       std::vector<uint64_t>* frame_pointers)
      : thread_(thread),
        code_(code),
        frames_(frames),
        frame_pointers_(frame_pointers),
        stack_start_(Initial(kStackPointer)),
        top_(stack_start_) {
    for (size_t i = 0; i < kept_.size(); ++i) kept_[i] = Initial(kKeptRegisters[i]);
  }

  bool Run() {
    WalkedFrame frame = {Initial(kInstructionPointer)};
    frames_.push_back(frame);
    const FrameRule* rule = code_.RuleAt(frame);
    bool came_by_frame_pointer = false;

    while (rule != nullptr && rule->kind != FrameRule::Kind::kUnsupported) {
      if (rule->kind == FrameRule::Kind::kOutermost) return true;
      const bool has_table = rule->kind != FrameRule::Kind::kUndescribed;
      if (!has_table) {
        // This is how the ABI marks the outermost frame.
        if (came_by_frame_pointer && frame_pointer() == 0) return true;
        rule = frame.is_return_address ? &RuleInFrame() : &RuleOfInterruptedCode(frame.address);
      }
      came_by_frame_pointer = FollowsFramePointer(*rule);
      if (frame_pointers_ != nullptr)
        frame_pointers_->push_back(came_by_frame_pointer && !has_table ? frame_pointer() : 0);
      PrefetchStack();
      const uint64_t caller = Leave(*rule, frame);
      if (caller == kUnknownWord) return came_by_frame_pointer && FollowChain();

      frame = {caller, !rule->is_signal_frame};
      rule = code_.RuleAt(frame);
      if (rule != nullptr) frames_.push_back(frame);
    }
    return false;
  }

 private:
  uint64_t frame_pointer() const { return kept_[0]; }
  uint64_t Initial(uint8_t number) const {
    return thread_.registers.Get(number).value_or(kUnknownWord);
  }

  uint64_t Register(uint8_t number) const {
    if (number == kStackPointer) return top_;
    for (size_t i = 0; i < kept_.size(); ++i) {
      if (number == kKeptRegisters[i]) return kept_[i];
    }
    return is_innermost_ ? Initial(number) : kUnknownWord;
  }

  // Near an unknown word there is no stack, so that stays unknown.
  uint64_t Load(uint64_t address) const {
    const Bytes word = SliceOf(thread_.stack, address - stack_start_);
    return word.size() >= kWordSize ? LoadOrZero<uint64_t>(word, 0) : kUnknownWord;
  }

  // Another CPU has just written the copy, and each step would wait for the one before.
  void PrefetchStack() {
    constexpr uint64_t kLineSize = 64;
    constexpr uint64_t kLead = 2048;
    const uint64_t position = top_ - stack_start_;
    const uint64_t end = std::min<uint64_t>(position + kLead, thread_.stack.size());
    for (prefetched_ = std::max(prefetched_, position); prefetched_ < end;
         prefetched_ += kLineSize) {
      PrefetchMemory(&thread_.stack[prefetched_]);
    }
  }

  bool HoldsCodeAddress(uint64_t address) { return code_.HasCodeAt(Load(address) - 1); }

  const FrameRule& RuleInFrame() const {
    const FrameRule& stub = kRealigningStubRule;
    const uint64_t usual = frame_pointer() + kFramePointerRule.offset;
    const uint64_t old_top = Load(frame_pointer() + stub.offset);
    const bool is_stub = old_top - usual <= kWordSize &&
                         Load(old_top + stub.addend - kWordSize) == Load(usual - kWordSize);
    return is_stub ? stub : kFramePointerRule;
  }

  // Interrupted code may be in a prologue, an epilogue or a function that has no frame at all.
  const FrameRule& RuleOfInterruptedCode(uint64_t address) {
    // Reading the code is costly, and needless unless a return address could be near.
    constexpr uint64_t kNearby = 6 * kWordSize;
    const uint64_t reach = std::min(frame_pointer() - top_, kNearby);
    bool is_possible = false;
    for (uint64_t distance = 0; distance < reach && !is_possible; distance += kWordSize) {
      is_possible = HoldsCodeAddress(top_ + distance);
    }
    const FrameRule* rule = is_possible ? code_.RuleOutsideFrameAt(address) : nullptr;
    const bool fits =
        rule != nullptr && HoldsCodeAddress(top_ + rule->offset + rule->return_address.offset);
    return fits ? *rule : RuleInFrame();
  }

  // Makes the registers the caller's, and returns its address. If that is unknown, they stay.
  uint64_t Leave(const FrameRule& rule, const WalkedFrame& frame) {
    uint64_t frame_address = Register(rule.base) + rule.offset;
    if (rule.is_loaded) frame_address = Load(frame_address) + rule.addend;
    // Each step must go outwards, so that a walk ends. vfork alone keeps nothing on the stack.
    const bool may_stay = !frame.is_return_address && !rule.is_signal_frame;
    if (frame_address < top_ || (frame_address == top_ && !may_stay) ||
        frame_address - stack_start_ > thread_.stack.size()) {
      return kUnknownWord;
    }

    const uint64_t caller = Restore(rule.return_address, kUnknownWord, frame_address);
    if (caller == kUnknownWord) return caller;
    decltype(kept_) restored;
    for (size_t i = 0; i < kept_.size(); ++i)
      restored[i] = Restore(rule.kept[i], kept_[i], frame_address);
    kept_ = restored;
    top_ = frame_address;
    is_innermost_ = false;
    return caller;
  }

  uint64_t Restore(const SavedValue& saved, uint64_t current, uint64_t frame_address) const {
    switch (saved.kind) {
      case SavedValue::Kind::kUnchanged:
        return current;
      case SavedValue::Kind::kNearFrameAddress:
        // Tables go on naming a register's slot after an epilogue has popped it.
        return frame_address + saved.offset < top_ ? current : Load(frame_address + saved.offset);
      case SavedValue::Kind::kNearRegister:
        return Load(Register(saved.base) + saved.offset);
      case SavedValue::Kind::kInRegister:
        return Register(saved.base);
      case SavedValue::Kind::kUnknown:
        break;
    }
    return kUnknownWord;
  }

  // The chain after the frame in which the copy ended. Empty unless it passed through that frame.
  std::span<const uint64_t> RestOfChain() const {
    uint64_t link = Initial(kFramePointer);
    for (size_t next = 1; link != kUnknownWord && next < thread_.chain.size(); ++next) {
      if (link == frame_pointer()) return thread_.chain.subspan(next);
      link = Load(link);
    }
    return {};
  }

  // The chain is true for as long as each function on it keeps a frame pointer.
  bool FollowChain() {
    if (frame_pointer() < top_) return false;
    for (const uint64_t address : RestOfChain()) {
      const WalkedFrame frame = {address, true};
      const FrameRule* rule = code_.RuleAt(frame);
      if (rule == nullptr) return false;
      frames_.push_back(frame);
      if (!FollowsFramePointer(*rule)) return rule->kind == FrameRule::Kind::kOutermost;
    }
    return false;
  }

  const ThreadSnapshot& thread_;
  CodeSpace& code_;
  std::vector<WalkedFrame>& frames_;
  std::vector<uint64_t>* frame_pointers_;
  uint64_t stack_start_;
  uint64_t top_;
  std::array<uint64_t, kKeptRegisters.size()> kept_{};
  bool is_innermost_ = true;
  uint64_t prefetched_ = 0;
};

}  // namespace

bool WalkStack(const ThreadSnapshot& thread, CodeSpace& code, std::vector<WalkedFrame>& frames,
               std::vector<uint64_t>* frame_pointers) {
  return Walk(thread, code, frames, frame_pointers).Run();
}

}  // namespace tracelode::unwind
