#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/containers/hash.h"
#include "trace/model/code.h"
#include "trace/model/indexes.h"

// What a trace keeps so that a function's source and machine code can be shown later.
namespace tracelode {

// One compilation of a JIT function that some stack passed through.
struct CodePiece {
  // From `offset` up to the next such row. Line 0 is unknown.
  struct Line {
    uint32_t offset = 0;
    uint32_t line = 0;
    JitFunctionIndex inlined;  // The function that the line is in, if not the code's own.
  };

  JitFunctionIndex function;
  Tier tier = Tier::kUnknown;
  Processor processor = Processor::kUnknown;
  uint64_t address = 0;  // Where it was generated.
  std::vector<uint8_t> bytes;
  std::vector<Line> lines;
};

struct KeptScript {
  StringIndex url;  // That of the original, if the function had been mapped to one.
  StringIndex text;
  uint32_t first_line = 1;  // A script inside a page begins further down.
};

// The module is none for a script, and the file is as symbols or source maps name it.
using SourceKey = std::pair<ModuleIndex, StringIndex>;

struct ProgramText {
  // Larger ones are neither kept nor read.
  static constexpr uint64_t kLargestSource = uint64_t{32} << 20;

  Table<CodePieceIndex, CodePiece> code;
  HashMap<JitFunctionIndex, KeptScript> scripts;
  // Of the version that ran, as "ALGORITHM:HEX". None if it is known that no one file is that.
  HashMap<SourceKey, StringIndex> checksums;
};

}  // namespace tracelode
