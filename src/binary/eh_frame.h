#pragma once

#include "binary/elf_file.h"
#include "binary/function_ranges.h"

namespace tracelode {

// The code that each entry of the file's .eh_frame covers.
FunctionRanges EhFrameRanges(const ElfFile& elf);

}  // namespace tracelode
