#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <vector>

#include "base/column.h"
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

 private:
  void ExpandSections();

  std::vector<uint8_t> image_;
  std::vector<Column<uint8_t>> expanded_sections_;
  int descriptor_ = -1;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace tracelode
