#pragma once

#include <memory>

#include "symbols/symbol_file.h"

namespace tracelode {

// A Windows program or library: its exports and unwind table.
std::unique_ptr<SymbolFile> OpenPeSymbols(SharedSource source);

}  // namespace tracelode
