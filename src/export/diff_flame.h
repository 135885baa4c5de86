#pragma once

#include "compare/comparison.h"
#include "export/flame_svg.h"

namespace tracelode {

// Red for what grew and blue for what shrank. A box is as wide as both sides together, so that code
// which is gone still has one. There is a box for each node of the comparison's tree.
FlamePicture DrawComparison(const Comparison& comparison);

}  // namespace tracelode
