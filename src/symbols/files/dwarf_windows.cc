#include "symbols/files/dwarf.h"

// libdw has no Windows build.
namespace tracelode {

bool CanReadDwarf() {
  return false;
}

std::string NameFromDwarf(const DwarfInput& /*input*/, std::span<Lookup> /*lookups*/,
                          Names& /*names*/) {
  return "holds DWARF, which Tracelode does not read on Windows";
}

}  // namespace tracelode
