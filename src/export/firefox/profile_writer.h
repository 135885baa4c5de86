#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode::firefox {

// A processed profile of the Firefox Profiler. Its samples are the metric's events, and beside
// them it has the selection's markers, counters and allocations.
void WriteProfile(const ExportInput& input, Output& out);

}  // namespace tracelode::firefox
