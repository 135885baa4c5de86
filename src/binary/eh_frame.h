#pragma once

#include <cstdint>
#include <functional>

#include "binary/elf_file.h"
#include "binary/frame_entry.h"
#include "binary/function_ranges.h"

// All the entries of a file's .eh_frame.
namespace tracelode {

// Passes each function's entry to `visit`, after the address of the entry itself.
void ForEachFrameEntry(const ElfFile& elf,
                       const std::function<void(uint64_t, const FrameEntry&)>& visit);

// The code that each entry covers, as offsets in the module.
FunctionRanges EhFrameRanges(const ElfFile& elf);

}  // namespace tracelode
