#pragma once

#include <string_view>

#include "cli/command.h"
#include "trace/model/problems.h"

namespace tracelode::cli {

// The one line that commands other than `info` print about a trace's problems, if it has any.
void MentionProblems(const ProblemList& problems, const Console& console,
                     std::string_view owner = "the trace");

}  // namespace tracelode::cli
