#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// One file that any browser shows, offline: the flame graph, labels, functions and problems.
void WriteHtmlPage(const ExportInput& input, Output& out);

}  // namespace tracelode
