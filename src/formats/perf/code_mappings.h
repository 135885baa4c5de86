#pragma once

#include <cstdint>
#include <vector>

#include "formats/perf/binaries.h"

namespace tracelode::perf {

// Executable memory.
struct CodeMapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  Binary* binary = nullptr;  // Null for generated code, and for the kernel.
  ModuleIndex module;
  uint64_t base = 0;  // Where the module's offsets count from.
  size_t load = 0;    // Its row among the trace's module loads.

  static CodeMapping Of(const MappingRecord& mapping, Binary& binary);
};

// The code that a process has now. Linux reports no unmapping: a mapping lasts until another
// covers it.
class CodeMappings {
 public:
  // Returns the mappings that it has covered in whole or in part.
  std::vector<CodeMapping> Map(const CodeMapping& mapping);

  // The result is valid until the next Map().
  const CodeMapping* Find(uint64_t address) const {
    if (latest_ < mappings_.size()) {
      const CodeMapping& latest = mappings_[latest_];
      if (address >= latest.begin && address < latest.end) return &latest;
    }
    return Search(address);
  }

  // A program can copy its own code into huge pages, and put those in its place. Returns the
  // mapping that anonymous memory at `addresses` then stands for.
  std::optional<CodeMapping> AsMovedToHugePages(AddressRange addresses) const;

  std::vector<CodeMapping>& mappings() { return mappings_; }

 private:
  const CodeMapping* Search(uint64_t address) const;

  std::vector<CodeMapping> mappings_;  // In order, and apart.
  mutable size_t latest_ = 0;
};

}  // namespace tracelode::perf
