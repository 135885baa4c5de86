#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// One line for each distinct stack: "NAME (PID);outermost;…;innermost WEIGHT". The lines are
// sorted by their frames, so equal profiles give equal files.
void WriteFolded(const ExportInput& input, Output& out);

}  // namespace tracelode
