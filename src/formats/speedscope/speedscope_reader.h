#pragma once

#include "base/io/inputs.h"
#include "trace/model/trace.h"

namespace tracelode::speedscope {

// Each of the file's profiles becomes a thread. Times become samples, and other weights a metric of
// their own. Throws an Error if the file is damaged or has no profile.
void ReadSpeedscope(const Input& file, Trace& trace);

}  // namespace tracelode::speedscope
