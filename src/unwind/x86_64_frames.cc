// Tells from the instructions ahead whether a function is inside the frame that it keeps in rbp.
#include <algorithm>
#include <vector>

#include "unwind/architecture.h"
#include "unwind/x86_64_instruction.h"

namespace tracelode::unwind {
namespace {

// As instructions number them.
constexpr uint8_t kRsp = 4;
constexpr uint8_t kRbp = 5;

enum class Effect {
  kNone,
  kPush,
  kPop,
  kAddToStackPointer,
  kSubtractFromStackPointer,
  kEnterFrame,  // mov rbp, rsp
  kNeedsFrame,  // It takes the frame down, or calls.
  kReturn,
  kJump,
  kBranch,
  kIndirectJump,
  kDeadEnd,
};

Effect EffectOfMove(uint8_t to, uint8_t from) {
  if (to == kRbp && from == kRsp) return Effect::kEnterFrame;
  if (to != kRsp) return Effect::kNone;
  return from == kRbp ? Effect::kNeedsFrame : Effect::kDeadEnd;
}

Effect EffectWithOperands(const Instruction& instruction) {
  constexpr uint8_t kMemory = UINT8_MAX;
  const uint8_t rm = instruction.rm_is_register ? instruction.rm : kMemory;
  const int operation = instruction.reg % 8;
  switch (instruction.opcode) {
    case 0x89:
      return EffectOfMove(rm, instruction.reg);
    case 0x8B:
      return EffectOfMove(instruction.reg, rm);
    case 0x81:
    case 0x83:
      if (rm != kRsp || operation == 7) return Effect::kNone;
      if (operation == 0) return Effect::kAddToStackPointer;
      return operation == 5 ? Effect::kSubtractFromStackPointer : Effect::kDeadEnd;
    case 0x01:
    case 0x29:
      return rm == kRsp ? Effect::kDeadEnd : Effect::kNone;
    case 0x03:
    case 0x2B:
    case 0x8D:
      return instruction.reg == kRsp ? Effect::kDeadEnd : Effect::kNone;
    case 0xFF:
      if (operation == 2) return Effect::kNeedsFrame;
      if (operation == 4) return Effect::kIndirectJump;
      return operation == 6 ? Effect::kPush : Effect::kNone;
    default:
      return Effect::kNone;
  }
}

Effect EffectOf(const Instruction& instruction) {
  const uint16_t opcode = instruction.opcode;
  if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6A) return Effect::kPush;
  if (opcode >> 3 == 0x58 >> 3) return instruction.rm == kRbp ? Effect::kNeedsFrame : Effect::kPop;
  if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18) return Effect::kBranch;
  switch (opcode) {
    case 0x8F:
      return Effect::kPop;
    case 0xC2:
    case 0xC3:
      return Effect::kReturn;
    case 0xC9:
    case 0xE8:
      return Effect::kNeedsFrame;
    case 0xE9:
    case 0xEB:
      return Effect::kJump;
    case 0xCC:
    case 0xF4:
    case 0x10B:
      return Effect::kDeadEnd;
    default:
      return EffectWithOperands(instruction);
  }
}

std::optional<FrameRule> ReturnAddressAt(int64_t distance) {
  constexpr int64_t kFarthest = 1024;
  if (distance < 0 || distance > kFarthest) return std::nullopt;
  return FrameRule{.kind = FrameRule::Kind::kDescribed,
                   .base = kStackPointer,
                   .offset = static_cast<int32_t>(distance + 8),
                   .return_address = kFramePointerRule.return_address,
                   .kept = {{{SavedValue::Kind::kUnchanged}, {SavedValue::Kind::kUnknown}}}};
}

class CodeWindow {
 public:
  explicit CodeWindow(const CodeReader& read) : read_(read) {}

  Bytes At(uint64_t address) {
    if (SliceOf(bytes_, address - start_).size() < kLongestInstruction) {
      start_ = address;
      bytes_ = read_(address, buffer_);
    }
    return SliceOf(bytes_, address - start_);
  }

 private:
  const CodeReader& read_;
  std::array<uint8_t, 512> buffer_{};
  uint64_t start_ = 0;
  Bytes bytes_;
};

struct CodePath {
  uint64_t address = 0;
  int64_t stack_change = 0;
};

}  // namespace

std::optional<FrameRule> RuleOutsideFrame(uint64_t address, const CodeReader& read) {
  constexpr int kMostInstructions = 200;
  CodeWindow code(read);
  std::vector<CodePath> paths = {{address, 0}};
  std::vector<uint64_t> targets = {address};
  const auto follow = [&](CodePath path) {
    if (std::find(targets.begin(), targets.end(), path.address) != targets.end()) return;
    targets.push_back(path.address);
    paths.push_back(path);
  };
  // A tail call, unless another path shows that it is a switch inside a frame.
  std::optional<FrameRule> at_indirect_jump;

  for (int count = 0; !paths.empty(); ++count) {
    if (count == kMostInstructions) return std::nullopt;
    CodePath path = paths.back();
    paths.pop_back();
    const std::optional<Instruction> instruction = DecodeInstruction(code.At(path.address));
    if (!instruction) continue;
    path.address += instruction->length;

    const Effect effect = EffectOf(*instruction);
    if (effect == Effect::kNeedsFrame) return std::nullopt;
    if (effect == Effect::kReturn) return ReturnAddressAt(path.stack_change);
    if (effect == Effect::kEnterFrame) return ReturnAddressAt(path.stack_change + 8);
    if (effect == Effect::kIndirectJump) at_indirect_jump = ReturnAddressAt(path.stack_change);
    if (effect == Effect::kJump || effect == Effect::kBranch) {
      follow({path.address + instruction->immediate, path.stack_change});
    }
    if (effect == Effect::kPush) path.stack_change -= 8;
    if (effect == Effect::kPop) path.stack_change += 8;
    if (effect == Effect::kAddToStackPointer) path.stack_change += instruction->immediate;
    if (effect == Effect::kSubtractFromStackPointer) path.stack_change -= instruction->immediate;
    if (effect != Effect::kJump && effect != Effect::kIndirectJump && effect != Effect::kDeadEnd) {
      paths.push_back(path);
    }
  }
  return at_indirect_jump;
}

}  // namespace tracelode::unwind
