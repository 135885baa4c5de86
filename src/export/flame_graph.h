#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// An SVG file that needs no other. Where its script may run, it zooms and searches.
void WriteFlameGraph(const ExportInput& input, Output& out);

}  // namespace tracelode
