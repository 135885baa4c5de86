#pragma once

#include <vector>

#include "base/inputs.h"
#include "trace/trace.h"

namespace tracelode::v8 {

// The profiles of V8, as 'node --cpu-prof' and DevTools save them. Each is one thread of a
// recording.
void ReadCpuProfiles(const std::vector<Input>& files, Trace& trace);

}  // namespace tracelode::v8
