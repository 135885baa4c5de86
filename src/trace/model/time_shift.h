#pragma once

#include "trace/model/trace.h"

namespace tracelode {

// Adds `shift` to every time in the trace's tables, after bringing it within `bounds`. What has not
// happened by the end, and an edge that is still unseen then, stays so.
void ShiftTimes(Trace& trace, TimeNs shift, TimeRange bounds = {});

}  // namespace tracelode
