#pragma once

#include <optional>

#include "symbols/files/kernel_symbols.h"
#include "symbols/search/wanted_file.h"
#include "symbols/symbol_file.h"

// The code that Linux keeps in no file.
namespace tracelode {

// All 64-bit processes have the same. Null if there is none. Only Linux defines this.
SharedSource OwnVdso();

// These return nothing unless this machine runs that build.
std::optional<SymbolInput> RunningVdso(const WantedModule& module);
std::optional<KernelList> RunningKernel(const WantedModule& module);

}  // namespace tracelode
