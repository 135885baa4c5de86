#pragma once

#include <vector>

#include "base/io/inputs.h"
#include "trace/model/trace.h"

namespace tracelode::v8 {

// The profiles of V8, as 'node --cpu-prof' and DevTools save them. Each is one thread of a
// recording.
void ReadCpuProfiles(const std::vector<Input>& files, Trace& trace);

}  // namespace tracelode::v8
