#pragma once

#include <string>

#include "support/harness.h"

namespace tracelode::test {

// Writes an .etl file with so many samples of each stack, and the symbol files that it needs into
// the folder's "symbols". A frame is "module!function", "module!0x10", or a name as an engine logs
// it. `build` tells one build of the modules from another. Returns the file's path.
std::string WriteStacks(const TempFolder& folder, const std::string& name, const Counts& stacks,
                        int build = 1, const std::string& period = "1ms");

}  // namespace tracelode::test
