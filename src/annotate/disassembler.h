#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/io/byte_reader.h"
#include "trace/model/code.h"

namespace tracelode {

struct MachineInstruction {
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
  std::string text;                // In Intel's syntax for x86. "(unknown)" if Capstone has none.
  std::optional<uint64_t> target;  // Of a direct call or jump.
};

bool CanDisassemble(Processor processor);

// Covers every byte of `code`. Data between instructions can lead a decoder astray, so no
// instruction reaches across one of `known_starts`.
std::vector<MachineInstruction> Disassemble(Processor processor, Bytes code, uint64_t address,
                                            const std::set<uint64_t>& known_starts);

}  // namespace tracelode
