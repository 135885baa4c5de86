#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// The selection's samples, waits and markers, and only the threads that ran in it. Processes of one
// name whose selected times do not overlap become one, and so do their threads.
Trace Compact(const Trace& trace, const Selection& selection);

}  // namespace tracelode
