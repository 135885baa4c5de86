#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "binary/elf_file.h"
#include "binary/function_ranges.h"

// The entries of .eh_frame. Their programs say how to leave a frame, and src/unwind runs them.
namespace tracelode {

// What several functions share: DWARF's CIE.
struct CommonFrameEntry {
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_column = 0;
  uint8_t address_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  std::vector<uint8_t> program;
};

// One function: DWARF's FDE.
struct FrameEntry {
  uint64_t begin = 0;
  uint64_t size = 0;
  Bytes program;
};

// For these two, `entry` starts after the length and the id. `address` is where that is loaded.
std::optional<CommonFrameEntry> ParseCommonFrameEntry(ByteReader entry, size_t pointer_size);
std::optional<FrameEntry> ParseFrameEntry(ByteReader entry, uint64_t address,
                                          const CommonFrameEntry& common, size_t pointer_size);

// Passes each function's entry to `visit`, after the address of the entry itself.
void ForEachFrameEntry(const ElfFile& elf,
                       const std::function<void(uint64_t, const FrameEntry&)>& visit);

// The code that each entry covers, as offsets in the module.
FunctionRanges EhFrameRanges(const ElfFile& elf);

}  // namespace tracelode
