#pragma once

#include "base/io/output.h"
#include "speedometer/results.h"

namespace tracelode::speedometer {

void WriteScores(const Results& results, Output& out);

// Treeherder's performance artifact, which is about one application. It must have a finished cycle.
void WritePerfherder(const BrowserResults& browser, Output& out);

}  // namespace tracelode::speedometer
