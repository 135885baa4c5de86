#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "trace/trace.h"

namespace tracelode {

// How the names of the intervals that Speedometer scores end.
constexpr auto kScoredEndings = std::to_array<std::string_view>({"-sync", "-async"});

// Globs for --during: one for each ending that the trace's intervals have.
std::vector<std::string> ScoredIntervalGlobs(const Trace& trace);

// The selection's samples, waits and markers, and only the threads that ran in it. Processes of one
// name whose selected times do not overlap become one, and so do their threads.
Trace Compact(const Trace& trace, const Selection& selection);

}  // namespace tracelode
