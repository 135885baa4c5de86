#pragma once

#include <memory>

#include "symbols/symbol_file.h"

namespace tracelode {

bool StartsLikeBreakpad(Bytes head);

// A Breakpad .sym file. It has no index, so each Name() is one pass over it.
std::unique_ptr<SymbolFile> OpenBreakpadSymbols(SharedSource source);

}  // namespace tracelode
