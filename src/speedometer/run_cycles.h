#pragma once

#include "base/io/output.h"
#include "speedometer/archive.h"

namespace tracelode::speedometer {

// Runs the cycles that the archive lacks, the browsers taking turns. Returns false if Ctrl-C ended
// it early. A progress bar goes to `messages` if that is a terminal.
bool RunCycles(const RunPlan& plan, Archive& archive, const record::Tell& tell, Output& messages);

}  // namespace tracelode::speedometer
