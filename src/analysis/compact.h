#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "trace/trace.h"

namespace tracelode {

// "Suite.Step" for an interval that Speedometer scores, such as "Suite.Step-sync"; else nothing.
std::string_view StepOfInterval(std::string_view name);

// Globs for --during: one for each ending that the trace's intervals have.
std::vector<std::string> ScoredIntervalGlobs(const Trace& trace);

// The selection's samples, waits and markers, and only the threads that ran in it. Processes of one
// name whose selected times do not overlap become one, and so do their threads.
Trace Compact(const Trace& trace, const Selection& selection);

}  // namespace tracelode
