#pragma once

#include <vector>

#include "binary/elf_file.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// The offsets of the allocating functions that Chromium exports, which a stripped build names too.
std::vector<AddressRange> ShimEntriesOf(const ElfFile& program);

}  // namespace tracelode::record
