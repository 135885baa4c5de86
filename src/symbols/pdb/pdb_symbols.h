#pragma once

#include <cstdint>
#include <memory>

#include "symbols/symbol_file.h"

// Reads Microsoft's program databases on any system, and only the parts that hold a lookup.
namespace tracelode::pdb {

std::unique_ptr<SymbolFile> OpenPdbSymbols(SharedSource source, uint64_t image_size);

}  // namespace tracelode::pdb
