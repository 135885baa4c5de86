#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// Chrome's trace events, for Perfetto and DevTools: calls and markers as spans, and counters.
void WriteChromeTrace(const ExportInput& input, Output& out);

}  // namespace tracelode
