#include "unwind/call_frame_program.h"

#include <array>
#include <optional>

#include "unwind/architecture.h"

namespace tracelode::unwind {
namespace {

// Real programs need a few entries. Past its room, Push() fails.
template <typename Entry>
class ShortStack {
 public:
  size_t size() const { return size_; }
  Entry& FromTop(size_t depth) { return entries_[size_ - 1 - depth]; }
  Entry Pop() { return entries_[--size_]; }
  bool Push(const Entry& entry) {
    if (size_ == entries_.size()) return false;
    entries_[size_++] = entry;
    return true;
  }

 private:
  std::array<Entry, 16> entries_;
  size_t size_ = 0;
};

// A register + offset; if loaded, the word there + addend. Without a register, just the addend.
struct Term {
  std::optional<uint8_t> base;
  uint64_t offset = 0;
  bool is_loaded = false;
  uint64_t addend = 0;
};

// Applies one of DWARF's operators to two terms. Returns false if no Term can hold the result.
bool Combine(uint8_t operation, Term& left, const Term& right) {
  enum Operation : uint8_t { kAnd = 0x1A, kPlus = 0x22, kShiftLeft = 0x24, kAtLeast = 0x2A };
  if (right.base || (left.base && operation != kPlus)) return false;
  switch (operation) {
    case kPlus:
      if (left.base && !left.is_loaded) {
        left.offset += right.addend;
      } else {
        left.addend += right.addend;
      }
      return true;
    case kAnd:
      left.addend &= right.addend;
      return true;
    case kShiftLeft:
      left.addend <<= right.addend % 64;
      return true;
    case kAtLeast:
      left.addend = left.addend >= right.addend ? 1 : 0;
      return true;
    default:
      return false;
  }
}

// Enough for the expressions of linkers' stubs, signal frames and realigned stacks.
std::optional<Term> Evaluate(Bytes expression, uint64_t address) {
  enum Operation : uint8_t { kLoad = 0x06, kAdd = 0x23, kLiteral = 0x30, kRegister = 0x70 };
  ShortStack<Term> terms;
  for (ByteReader reader(expression); !reader.empty();) {
    const uint8_t operation = reader.U8();
    Term* const top = terms.size() > 0 ? &terms.FromTop(0) : nullptr;
    bool is_done = true;
    if (operation >= kLiteral && operation < kLiteral + 32) {
      is_done = terms.Push({.addend = uint64_t{operation} - kLiteral});
    } else if (operation == kRegister + kInstructionPointer) {
      is_done = terms.Push({.addend = address + reader.SignedVarint()});
    } else if (operation >= kRegister && operation < kRegister + kRegisterCount) {
      is_done = terms.Push({static_cast<uint8_t>(operation - kRegister),
                            static_cast<uint64_t>(reader.SignedVarint())});
    } else if (operation == kLoad && top != nullptr && !top->is_loaded) {
      top->is_loaded = true;
    } else if (operation == kAdd && top != nullptr) {
      (top->base && !top->is_loaded ? top->offset : top->addend) += reader.Varint();
    } else if (terms.size() >= 2) {
      const Term right = terms.Pop();
      is_done = Combine(operation, terms.FromTop(0), right);
    } else {
      is_done = false;
    }
    if (!is_done) return std::nullopt;
  }
  return terms.size() > 0 && terms.FromTop(0).base ? std::optional(terms.Pop()) : std::nullopt;
}

enum FrameOperation : uint8_t {
  kNothing = 0x00,
  kAdvanceU8 = 0x02,
  kAdvanceU16 = 0x03,
  kAdvanceU32 = 0x04,
  kSavedAt = 0x05,
  kRestore = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kSavedInRegister = 0x09,
  kRememberState = 0x0A,
  kRestoreState = 0x0B,
  kFrame = 0x0C,
  kFrameRegister = 0x0D,
  kFrameOffset = 0x0E,
  kFrameExpression = 0x0F,
  kSavedAtExpression = 0x10,
  kSavedAtSigned = 0x11,
  kFrameSigned = 0x12,
  kFrameOffsetSigned = 0x13,
  kValue = 0x14,
  kValueSigned = 0x15,
  kValueExpression = 0x16,
  kArgumentsSize = 0x2E,
  // These hold an operand in their low six bits.
  kShortAdvance = 0x40,
  kShortSavedAt = 0x80,
  kShortRestore = 0xC0,
};

class Interpreter {
 public:
  Interpreter(const CommonFrameEntry& common, uint64_t begin, uint64_t address)
      : common_(common), position_(begin), address_(address) {}

  FrameRule Run(Bytes program) {
    if (!RunPart(common_.program)) return {.kind = FrameRule::Kind::kUnsupported};
    initial_ = rule_;
    if (!RunPart(program)) return {.kind = FrameRule::Kind::kUnsupported};
    if (rule_.return_address == kUndefinedValue) return {.kind = FrameRule::Kind::kOutermost};
    rule_.is_signal_frame = common_.is_signal_frame;
    return rule_;
  }

 private:
  // Apart from a value that is merely in a form that we do not follow.
  static constexpr SavedValue kUndefinedValue = {SavedValue::Kind::kUnknown, 0, -1};

  bool RunPart(Bytes program) {
    ByteReader reader(program);
    while (!reader.empty() && position_ <= address_) {
      const uint8_t operation = reader.U8();
      const uint8_t operand = operation & 0x3F;
      if (operation >= kShortRestore) {
        Restore(operand);
      } else if (operation >= kShortSavedAt) {
        SaveNearFrameAddress(operand, reader.Varint());
      } else if (operation >= kShortAdvance) {
        position_ += operand * common_.code_alignment;
      } else if (!ChangeState(operation, reader) && !ChangeFrame(operation, reader) &&
                 !ChangeRegister(operation, reader)) {
        return false;
      }
    }
    return reader.ok();
  }

  // These three return whether the operation was theirs.
  bool ChangeState(uint8_t operation, ByteReader& reader) {
    switch (operation) {
      case kNothing:
        return true;
      case kArgumentsSize:
        reader.Varint();
        return true;
      case kAdvanceU8:
        position_ += reader.U8() * common_.code_alignment;
        return true;
      case kAdvanceU16:
        position_ += reader.U16() * common_.code_alignment;
        return true;
      case kAdvanceU32:
        position_ += reader.U32() * common_.code_alignment;
        return true;
      case kRememberState:
        return remembered_.Push(rule_);
      case kRestoreState:
        if (remembered_.size() == 0) return false;
        rule_ = remembered_.Pop();
        return true;
      default:
        return false;
    }
  }

  bool ChangeFrame(uint8_t operation, ByteReader& reader) {
    if (operation == kFrameExpression) {
      SetFrame(Evaluate(reader.Take(reader.Varint()), address_));
      return true;
    }
    const bool has_register =
        operation == kFrame || operation == kFrameSigned || operation == kFrameRegister;
    if (!has_register && operation != kFrameOffset && operation != kFrameOffsetSigned) return false;

    const uint64_t base = has_register ? reader.Varint() : rule_.base;
    uint64_t offset = rule_.offset;
    if (operation == kFrame || operation == kFrameOffset) offset = reader.Varint();
    if (operation == kFrameSigned || operation == kFrameOffsetSigned) {
      offset = Scaled(reader.SignedVarint());
    }
    SetFrame(base < kRegisterCount ? std::optional(Term{static_cast<uint8_t>(base), offset})
                                   : std::nullopt);
    return true;
  }

  bool ChangeRegister(uint8_t operation, ByteReader& reader) {
    const uint64_t column = reader.Varint();
    SavedValue& value = ValueIn(rule_, column);
    switch (operation) {
      case kSavedAt:
        SaveNearFrameAddress(column, reader.Varint());
        return true;
      case kSavedAtSigned:
        SaveNearFrameAddress(column, reader.SignedVarint());
        return true;
      case kRestore:
        Restore(column);
        return true;
      case kUndefined:
        value = kUndefinedValue;
        return true;
      case kSameValue:
        value = {};
        return true;
      case kSavedInRegister: {
        const uint64_t other = reader.Varint();
        value = {
            other < kRegisterCount ? SavedValue::Kind::kInRegister : SavedValue::Kind::kUnknown,
            static_cast<uint8_t>(other)};
        return true;
      }
      case kSavedAtExpression: {
        const std::optional<Term> term = Evaluate(reader.Take(reader.Varint()), address_);
        value = {SavedValue::Kind::kUnknown};
        if (term && !term->is_loaded) {
          value = {SavedValue::Kind::kNearRegister, *term->base,
                   static_cast<int32_t>(term->offset)};
        }
        return true;
      }
      case kValue:
      case kValueSigned:
      case kValueExpression: {
        const uint64_t operand = reader.Varint();
        if (operation == kValueExpression) reader.Skip(operand);
        value = {SavedValue::Kind::kUnknown};
        return true;
      }
      default:
        return false;
    }
  }

  void SetFrame(const std::optional<Term>& term) {
    rule_.kind = term ? FrameRule::Kind::kDescribed : FrameRule::Kind::kUnsupported;
    if (!term) return;
    rule_.base = *term->base;
    rule_.offset = static_cast<int32_t>(term->offset);
    rule_.is_loaded = term->is_loaded;
    rule_.addend = static_cast<int32_t>(term->addend);
  }

  void SaveNearFrameAddress(uint64_t column, uint64_t distance) {
    ValueIn(rule_, column) = {SavedValue::Kind::kNearFrameAddress, 0,
                              static_cast<int32_t>(Scaled(distance))};
  }

  void Restore(uint64_t column) { ValueIn(rule_, column) = ValueIn(initial_, column); }

  uint64_t Scaled(uint64_t distance) const { return distance * common_.data_alignment; }

  SavedValue& ValueIn(FrameRule& rule, uint64_t column) {
    if (column == common_.return_column) return rule.return_address;
    for (size_t i = 0; i < kKeptRegisters.size(); ++i) {
      if (column == kKeptRegisters[i]) return rule.kept[i];
    }
    return unfollowed_;
  }

  const CommonFrameEntry& common_;
  uint64_t position_;
  uint64_t address_;
  FrameRule rule_ = {.kind = FrameRule::Kind::kUnsupported};
  FrameRule initial_;
  ShortStack<FrameRule> remembered_;
  SavedValue unfollowed_;
};

}  // namespace

FrameRule RuleFromProgram(const CommonFrameEntry& common, const FrameEntry& entry,
                          uint64_t address) {
  return Interpreter(common, entry.begin, address).Run(entry.program);
}

}  // namespace tracelode::unwind
