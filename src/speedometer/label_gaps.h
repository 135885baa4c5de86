#pragma once

#include <string>
#include <vector>

#include "speedometer/results.h"

namespace tracelode::speedometer {

struct LabelGap {
  std::string label;
  Change time;  // In milliseconds an iteration.
};

// Splits the gap in a part's scored time between the first browser and another. The rows add up to
// it. The largest come first, but what has no label is last, as it explains nothing. Empty if
// either browser has no trace.
std::vector<LabelGap> SplitGap(const Results& results, const StepResults& part, size_t other);

}  // namespace tracelode::speedometer
