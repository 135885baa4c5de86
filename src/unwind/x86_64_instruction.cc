#include "unwind/x86_64_instruction.h"

#include <string_view>

namespace tracelode::unwind {
namespace {

// What follows each opcode:
//   .  nothing      b  a byte               w  two bytes      e  three bytes     d  four bytes
//   m  ModRM        B  ModRM and a byte     z  an operand     Z  ModRM and an operand
//   v  an operand of up to eight bytes      a  an address     t  ModRM, and an operand for TEST
//   p  it is a prefix                       x  it is an escape, or invalid
constexpr std::string_view kOneByteOpcodes =
    "mmmmbzxxmmmmbzxx"   // 00
    "mmmmbzxxmmmmbzxx"   // 10
    "mmmmbzpxmmmmbzpx"   // 20
    "mmmmbzpxmmmmbzpx"   // 30
    "pppppppppppppppp"   // 40
    "................"   // 50
    "xxxmppppzZbB...."   // 60
    "bbbbbbbbbbbbbbbb"   // 70
    "BZxBmmmmmmmmmmmm"   // 80
    "..........x....."   // 90
    "aaaa....bz......"   // A0
    "bbbbbbbbvvvvvvvv"   // B0
    "BBw.xxBZe.w..bx."   // C0
    "mmmmxxx.mmmmmmmm"   // D0
    "bbbbbbbbddxb...."   // E0
    "p.pp..tt......mm";  // F0

constexpr std::string_view kTwoByteOpcodes =
    "mmmmx.....x.xm.B"   // 00
    "mmmmmmmmmmmmmmmm"   // 10
    "mmmmxxxxmmmmmmmm"   // 20
    "......x.xxxxxxxx"   // 30
    "mmmmmmmmmmmmmmmm"   // 40
    "mmmmmmmmmmmmmmmm"   // 50
    "mmmmmmmmmmmmmmmm"   // 60
    "BBBBmmm.mmmmmmmm"   // 70
    "dddddddddddddddd"   // 80
    "mmmmmmmmmmmmmmmm"   // 90
    "...mBmxx...mBmmm"   // A0
    "mmmmmmmmmmBmmmmm"   // B0
    "mmBmBBBm........"   // C0
    "mmmmmmmmmmmmmmmm"   // D0
    "mmmmmmmmmmmmmmmm"   // E0
    "mmmmmmmmmmmmmmmm";  // F0

struct Prefixes {
  uint8_t rex = 0;
  bool has_short_operand = false;
  bool has_short_address = false;

  bool is_wide() const { return (rex & 8) != 0; }
};

// Returns the first byte that is no prefix.
uint8_t ReadPrefixes(ByteReader& reader, Prefixes& prefixes) {
  uint8_t byte = reader.U8();
  for (; kOneByteOpcodes[byte] == 'p'; byte = reader.U8()) {
    prefixes.rex = byte >> 4 == 4 ? byte : 0;
    prefixes.has_short_operand |= byte == 0x66;
    prefixes.has_short_address |= byte == 0x67;
  }
  return byte;
}

uint16_t ReadOpcode(ByteReader& reader, uint8_t first) {
  const auto in_map = [&](int map) { return static_cast<uint16_t>(map << 8 | reader.U8()); };
  constexpr int kVectorMaps = 0x10;
  if (first == 0xC5) {
    reader.Skip(1);
    return in_map(kVectorMaps | 1);
  }
  if (first == 0xC4 || first == 0x62) {
    const int map = reader.U8() & 7;
    reader.Skip(first == 0x62 ? 2 : 1);
    return in_map(kVectorMaps | map);
  }
  if (first != 0x0F) return first;
  const uint8_t second = reader.U8();
  if (second == 0x38 || second == 0x3A) return in_map(second == 0x38 ? 2 : 3);
  return 0x100 | second;
}

char FormOf(uint16_t opcode) {
  const int map = opcode >> 8 & 7;
  if (map == 0) return opcode < 0x100 ? kOneByteOpcodes[opcode] : 'x';
  if (map == 1) return kTwoByteOpcodes[opcode & 0xFF];
  return map == 3 ? 'B' : 'm';
}

void ReadModRm(ByteReader& reader, uint8_t rex, Instruction& instruction) {
  const uint8_t byte = reader.U8();
  const int mode = byte >> 6;
  instruction.reg = static_cast<uint8_t>((byte >> 3 & 7) | (rex & 4) << 1);
  instruction.rm = static_cast<uint8_t>((byte & 7) | (rex & 1) << 3);
  instruction.rm_is_register = mode == 3;
  if (mode == 3) return;
  const int base = (byte & 7) == 4 ? reader.U8() & 7 : byte & 7;
  if (mode == 1) reader.Skip(1);
  if (mode == 2 || (mode == 0 && base == 5)) reader.Skip(4);
}

size_t ImmediateSize(char form, const Prefixes& prefixes, const Instruction& instruction) {
  const size_t operand = prefixes.has_short_operand && !prefixes.is_wide() ? 2 : 4;
  switch (form) {
    case 'b':
    case 'B':
      return 1;
    case 'w':
      return 2;
    case 'e':
      return 3;
    case 'd':
      return 4;
    case 'z':
    case 'Z':
      return operand;
    case 'v':
      return prefixes.is_wide() ? 8 : operand;
    case 'a':
      return prefixes.has_short_address ? 4 : 8;
    case 't':
      if (instruction.reg % 8 > 1) return 0;
      return instruction.opcode == 0xF6 ? 1 : operand;
    default:
      return 0;
  }
}

}  // namespace

std::optional<Instruction> DecodeInstruction(Bytes code) {
  code = SliceOf(code, 0, kLongestInstruction);
  ByteReader reader(code);
  Prefixes prefixes;
  Instruction instruction = {.opcode = ReadOpcode(reader, ReadPrefixes(reader, prefixes))};
  const char form = FormOf(instruction.opcode);
  if (form == 'm' || form == 'B' || form == 'Z' || form == 't') {
    ReadModRm(reader, prefixes.rex, instruction);
  } else {
    instruction.rm = static_cast<uint8_t>((instruction.opcode & 7) | (prefixes.rex & 1) << 3);
  }

  const Bytes immediate = reader.Take(ImmediateSize(form, prefixes, instruction));
  instruction.immediate =
      immediate.size() == 1 ? LoadOrZero<int8_t>(immediate, 0) : LoadOrZero<int32_t>(immediate, 0);
  instruction.length = code.size() - reader.remaining();
  return reader.ok() && form != 'x' ? std::optional(instruction) : std::nullopt;
}

}  // namespace tracelode::unwind
