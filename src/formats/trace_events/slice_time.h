#pragma once

#include <cstdint>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode::trace_events {

// Adds the metric slice-time, for a trace without samples. The markers at these rows nest on their
// threads, so their names make stacks. Each weighs its time less that of those inside it.
void AddSliceTime(std::vector<uint32_t> marker_rows, Trace& trace);

}  // namespace tracelode::trace_events
