#pragma once

#include <cstdint>
#include <optional>

#include "base/io/byte_reader.h"

namespace tracelode::unwind {

constexpr size_t kLongestInstruction = 15;

// As much of an instruction as tells its length, and what it does to the stack.
struct Instruction {
  size_t length = 0;
  // Plus 0x100, 0x200 or 0x300 after 0F, 0F 38 or 0F 3A, and another 0x1000 with VEX or EVEX.
  uint16_t opcode = 0;
  // The fields of its ModRM byte, extended by REX. Without one, `rm` is in the opcode's low bits.
  uint8_t reg = 0;
  uint8_t rm = 0;
  bool rm_is_register = false;
  int64_t immediate = 0;
};

// Nothing if `code` ends first, or starts with no instruction.
std::optional<Instruction> DecodeInstruction(Bytes code);

}  // namespace tracelode::unwind
