#pragma once

#include <optional>
#include <string>
#include <vector>

#include "annotate/annotation.h"
#include "annotate/disassembler.h"

namespace tracelode {

struct AssemblyRow {
  MachineInstruction instruction;
  RowWeight weight;
  std::string file;                   // These two are the place in the asked function itself.
  uint32_t line = 0;                  // 0 is unknown.
  std::optional<std::string> source;  // That line's text.
  std::string inlined;                // The innermost function that was inlined into it here.
  std::string callee;                 // The name of a target outside the block.
  bool is_own = true;  // Otherwise it is other code of a function that the asked one is inlined in.
};

// One unbroken stretch of machine code: a function, a cold part of one, or one compilation.
struct CodeBlock {
  std::string owner;  // The label of its function, which may have inlined the asked one.
  Tier tier = Tier::kUnknown;
  Processor processor = Processor::kUnknown;
  AddressRange addresses;
  RowWeight weight;
  std::vector<AssemblyRow> rows;  // Only those that are shown.
};

struct AssemblyListing {
  Weight self;
  Weight total;
  std::vector<CodeBlock> blocks;  // The heaviest first.
  RowWeight unplaced;             // In none of those.
  std::vector<std::string> notes;
};

AssemblyListing ListAssembly(const AnnotationRequest& request, size_t most_blocks);

}  // namespace tracelode
