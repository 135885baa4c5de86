#pragma once

#include <cstdint>
#include <vector>

#include "binary/elf_file.h"

namespace tracelode {

// The code through which a module calls a function that the dynamic linker chooses.
struct PltStub {
  uint64_t begin = 0;
  uint64_t end = 0;
  // One of these two is set: where the file has the function's name, or the address of the
  // module's own function that picks it.
  uint64_t name_offset = 0;
  uint64_t resolver = 0;
};

inline bool HoldsPltStubs(const ElfSection& section) {
  return section.name.starts_with(".plt") && section.is_code() && section.has_content();
}

// In order. None unless the code is x86-64's.
std::vector<PltStub> PltStubsIn(const ElfFile& elf, const ElfSection& section);

}  // namespace tracelode
