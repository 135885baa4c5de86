#include "binary/code_end.h"

#include <array>
#include <string_view>

namespace tracelode {
namespace {

using std::string_view_literals::operator""sv;

// Returns whether `code` ended in a no-op instruction of the kinds that compilers pad with.
bool RemoveNoOp(std::string_view& code) {
  constexpr auto kNoOps =
      std::to_array({"\x0F\x1F\x84\0\0\0\0\0"sv, "\x0F\x1F\x80\0\0\0\0"sv, "\x0F\x1F\x44\0\0"sv,
                     "\x0F\x1F\x40\0"sv, "\x0F\x1F\0"sv, "\x90"sv});
  for (const std::string_view no_op : kNoOps) {
    if (!code.ends_with(no_op)) continue;
    code.remove_suffix(no_op.size());
    while (code.ends_with('\x66') || code.ends_with('\x2E')) code.remove_suffix(1);  // Prefixes.
    return true;
  }
  return false;
}

// Whether the last instruction may be one that execution does not continue after.
bool EndsInX86Exit(std::string_view code) {
  const auto has = [&](size_t length, std::string_view opcode) {
    return code.size() >= length && code.substr(code.size() - length).starts_with(opcode);
  };
  const bool returns = has(1, "\xC3") || (has(3, "\xC2") && code.back() == 0);
  const bool jumps = has(5, "\xE9") || has(2, "\xEB") || has(6, "\xFF\x25") || has(2, "\xFF\xE0");
  const bool traps = has(1, "\xCC") || has(2, "\x0F\x0B");
  return returns || jumps || traps;
}

size_t X86FunctionSize(uint64_t address, std::string_view code) {
  constexpr size_t kAlignment = 16;
  // System libraries do not align their functions, but put traps between them.
  code = code.substr(0, code.find("\xCC\xCC\xCC"));
  for (size_t size = kAlignment - address % kAlignment; size < code.size(); size += kAlignment) {
    std::string_view before = code.substr(0, size);
    do {
      if (EndsInX86Exit(before)) return size;
    } while (size - before.size() < kAlignment && RemoveNoOp(before));
  }
  return code.size();
}

size_t Arm64FunctionSize(Bytes code) {
  for (ByteReader reader(code); reader.remaining() >= 4;) {
    const uint32_t instruction = reader.U32();
    const bool returns_or_jumps = (instruction & 0xFFBFFC1F) == 0xD61F0000;
    const bool branches = instruction >> 26 == 0b000101;
    const bool traps = instruction >> 21 == 0b11010100001 || instruction == 0;
    if (returns_or_jumps || branches || traps) return code.size() - reader.remaining();
  }
  return code.size();
}

}  // namespace

size_t LikelyFunctionSize(PeMachine machine, uint64_t address, Bytes code) {
  if (machine == PeMachine::kArm64) return Arm64FunctionSize(code);
  if (machine == PeMachine::kX86 || machine == PeMachine::kX64) {
    return X86FunctionSize(address, AsText(code));
  }
  return 0;
}

}  // namespace tracelode
