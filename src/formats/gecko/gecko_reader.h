#pragma once

#include "base/inputs.h"
#include "trace/trace.h"

namespace tracelode::gecko {

// Reads a profile from Firefox's own profiler as a whole recording.
void ReadGeckoProfile(const Input& file, Trace& trace);

}  // namespace tracelode::gecko
