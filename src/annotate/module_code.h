#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/pe_file.h"
#include "symbols/module_search.h"

namespace tracelode {

// The machine code and symbols of one build of a module. Positions are offsets in the module.
class ModuleCode {
 public:
  // `sources` must outlive it.
  ModuleCode(const Trace& trace, ModuleIndex module, const SymbolSources& sources);

  // A sentence, if there is no code to read.
  const std::string& failure() const { return failure_; }
  Processor processor() const { return processor_; }
  // The address that offset 0 was linked for, from which objdump counts too.
  uint64_t base() const { return base_; }

  std::vector<uint8_t> Read(AddressRange offsets) const;
  // The unbroken code of the function that holds the offset. Empty if nothing tells.
  AddressRange FunctionAround(uint64_t offset);

  // The innermost place of each offset, in names().
  HashMap<uint64_t, PlaceIndex> PlacesOf(std::vector<uint64_t> offsets);
  const Names& names() const { return names_; }
  // The place in the function that any others there were inlined into.
  const SourcePlace& Outermost(PlaceIndex place) const;

 private:
  AddressRange FunctionByUnwindTable(uint64_t offset) const;
  AddressRange FunctionBySymbols(uint64_t offset);

  ModuleSearch search_;
  std::optional<ElfFile> elf_;
  std::optional<PeFile> pe_;
  FunctionRanges ranges_;
  Names names_;
  Processor processor_ = Processor::kUnknown;
  uint64_t base_ = 0;
  std::string failure_;
};

}  // namespace tracelode
