#pragma once

#include "base/io/output.h"
#include "speedometer/results.h"

namespace tracelode::speedometer {

// The parts of summary.html that say why another browser differs from the first.
void WriteGapSections(const Results& results, size_t other, const LabelRules& rules, Output& out);

}  // namespace tracelode::speedometer
