#pragma once

#include <optional>

#include "symbols/files/kernel_symbols.h"
#include "symbols/search/wanted_file.h"
#include "symbols/symbol_file.h"

// The code that Linux keeps in no file. Both return nothing unless this machine runs that build.
namespace tracelode {

std::optional<SymbolInput> RunningVdso(const WantedModule& module);
std::optional<KernelList> RunningKernel(const WantedModule& module);

}  // namespace tracelode
