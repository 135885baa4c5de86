#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode {

// "Suite.Step" for an interval that Speedometer scores, such as "Suite.Step-sync"; else nothing.
std::string_view StepOfInterval(std::string_view name);

// Globs for --during: one for each ending that the trace's intervals have.
std::vector<std::string> ScoredIntervalGlobs(const Trace& trace);

}  // namespace tracelode
