#pragma once

#include "trace/model/trace.h"

namespace tracelode {

// Adds `run` to the end of `joined`, which may be new, as if it had been recorded next. A lifetime
// that the run did not see begin or end stops at its edges.
void AppendRun(Trace run, Trace& joined);

}  // namespace tracelode
