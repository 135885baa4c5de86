#pragma once

#include <cstdint>
#include <string_view>

#include "formats/v8/heapsnapshot_parser.h"
#include "trace/model/trace.h"

// Links a snapshot's objects to the stacks that allocated them, as GraphAllocation rows.
namespace tracelode::v8 {

// An allocation timeline has the stack of every object that was made while it ran.
void AddTrackedAllocations(const ParsedSnapshot& parsed, const GraphSnapshot& snapshot,
                           Trace& trace);

// From the sampling heap profiler's JSON. It holds each sampled object by a weak handle, which the
// snapshot shows. The key is the size that a sample stands for, which follows from the object's.
void AddSampledAllocations(std::string_view profile_text, uint64_t interval,
                           const GraphSnapshot& snapshot, HeapGraph& graph, Trace& trace);

}  // namespace tracelode::v8
