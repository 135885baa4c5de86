#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// speedscope's own JSON: a profile of the whole selection, then one of each thread in time order.
void WriteSpeedscope(const ExportInput& input, Output& out);

}  // namespace tracelode
