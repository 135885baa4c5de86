#pragma once

#include <functional>
#include <span>
#include <string>

#include "binary/elf_file.h"
#include "symbols/names.h"
#include "symbols/symbol_file.h"

namespace tracelode {

struct DwarfInput {
  const ElfFile& elf;
  const SymbolInput& file;
  const SymbolInput& shared_file;  // Without a source if there is none.
  // The symbol table's name for an offset, if it has one.
  std::function<FunctionName(uint64_t offset)> symbol_at;
  std::function<bool(uint64_t offset)> is_folded_at;
};

// Whether this build of Tracelode can.
bool CanReadDwarf();

// As SymbolFile::Name(), but it returns the clause.
std::string NameFromDwarf(const DwarfInput& input, std::span<Lookup> lookups, Names& names);

}  // namespace tracelode
