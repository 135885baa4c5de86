#pragma once

#include "base/io/output.h"
#include "export/export_input.h"

namespace tracelode {

// The gzipped protocol buffer that pprof reads. Functions have their folded labels for names, since
// pprof merges those of one name.
void WritePprof(const ExportInput& input, Output& out);

}  // namespace tracelode
