#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/symbol_file.h"

namespace tracelode {

struct KernelModule {
  std::string name;
  AddressRange addresses;
};

// Those in the text of /proc/modules whose address is not hidden.
std::vector<KernelModule> ParseKernelModules(std::string_view lines);

// One module's part of a list in the form of /proc/kallsyms.
struct KernelList {
  SharedSource list;
  std::string build_id;
  std::string module;  // Empty for the kernel itself, whose offsets count from _text.
  uint64_t module_base = 0;
};

std::unique_ptr<SymbolFile> OpenKernelSymbols(KernelList list);

}  // namespace tracelode
