#include "symbols/search/running_system.h"

namespace tracelode {

std::optional<SymbolInput> RunningVdso(const WantedModule& /*module*/) {
  return std::nullopt;
}

std::optional<KernelList> RunningKernel(const WantedModule& /*module*/) {
  return std::nullopt;
}

}  // namespace tracelode
