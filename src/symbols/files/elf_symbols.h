#pragma once

#include <memory>

#include "symbols/symbol_file.h"

namespace tracelode {

// An ELF program, library or debug file: its DWARF, symbol tables and unwind table.
std::unique_ptr<SymbolFile> OpenElfSymbols(const SymbolInput& input);

}  // namespace tracelode
