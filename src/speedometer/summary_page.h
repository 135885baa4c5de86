#pragma once

#include "base/io/output.h"
#include "speedometer/results.h"

namespace tracelode::speedometer {

// One HTML file that needs no other, and runs no script.
void WriteSummaryPage(const Results& results, const LabelRules& rules, Output& out);

// "12.34 ± 0.21"
std::string FormatMean(const Mean& mean, int decimals);

}  // namespace tracelode::speedometer
