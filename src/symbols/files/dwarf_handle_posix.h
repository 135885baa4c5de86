#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <vector>

#include "base/containers/column.h"
#include "symbols/symbol_file.h"

namespace tracelode {

// A file opened with libdw.
class DwarfHandle {
 public:
  explicit DwarfHandle(const SymbolInput& input);
  DwarfHandle(const DwarfHandle&) = delete;
  DwarfHandle& operator=(const DwarfHandle&) = delete;
  ~DwarfHandle();

  // Null if the input has no source, or no DWARF that can be read.
  Dwarf* get() const { return dwarf_; }
  // Whether a compressed section was damaged, or too large to expand.
  bool lacks_a_section() const { return lacks_a_section_; }

 private:
  void ExpandSections(uint64_t budget);

  std::vector<uint8_t> image_;
  std::vector<Column<uint8_t>> expanded_sections_;
  bool lacks_a_section_ = false;
  int descriptor_ = -1;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace tracelode
