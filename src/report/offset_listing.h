#pragma once

#include <cstdint>
#include <span>

#include "base/io/output.h"
#include "symbols/module_search.h"

namespace tracelode {

// For each offset, a line for its function and one for each function that that is inlined into.
void PrintOffsetNames(ModuleSearch& module, std::span<const uint64_t> offsets, Output& out);

}  // namespace tracelode
