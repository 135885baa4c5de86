#include "symbols/files/dwarf.h"

// libdw has no Windows build.
namespace tracelode {

constexpr const char* kNoDwarfReader = "holds DWARF, which Tracelode does not read on Windows";

std::string WhyDwarfIsUnreadable(const ElfFile& /*elf*/, const ElfSection& /*section*/) {
  return kNoDwarfReader;
}

std::string NameFromDwarf(const DwarfInput& /*input*/, std::span<Lookup> /*lookups*/,
                          Names& /*names*/) {
  return kNoDwarfReader;
}

}  // namespace tracelode
