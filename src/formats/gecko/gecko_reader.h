#pragma once

#include "base/io/inputs.h"
#include "trace/model/trace.h"

namespace tracelode::gecko {

// Reads a profile from Firefox's own profiler as a whole recording.
void ReadGeckoProfile(const Input& file, Trace& trace);

}  // namespace tracelode::gecko
