#pragma once

#include <cstdint>
#include <span>

#include "symbols/names.h"
#include "symbols/pdb/compiland_lines.h"
#include "symbols/pdb/pdb_texts.h"
#include "symbols/pdb/publics.h"

namespace tracelode::pdb {

// A lookup, in the PDB's terms.
struct Target {
  uint64_t offset = 0;  // A SectionOffset::Key().
  Lookup* lookup = nullptr;
  uint32_t scope = 0;  // The record of the innermost function found so far.
};

// Gives a place to the sorted targets that lie in a procedure of the compiland. Returns whether
// its records were sound.
bool NameFromProcedures(Bytes symbols, CompilandLines& lines, PdbTexts& texts, Publics& publics,
                        std::span<Target> targets, Names& names);

}  // namespace tracelode::pdb
