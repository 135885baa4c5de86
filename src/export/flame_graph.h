#pragma once

#include "analysis/stacks/stack_paths.h"
#include "base/io/output.h"
#include "export/export_input.h"
#include "export/flame_svg.h"

namespace tracelode {

// An SVG file that needs no other. Where its script may run, it zooms and searches.
void WriteFlameGraph(const ExportInput& input, Output& out);

FlamePicture DrawFlameGraph(const ExportInput& input, std::span<const WeightedPath> paths);

}  // namespace tracelode
