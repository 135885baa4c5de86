#pragma once

#include "trace/model/trace.h"

namespace tracelode {

// Gives the metric heap-graph its stacks, for every snapshot.
void AddDominatorStacks(Trace& trace);

}  // namespace tracelode
