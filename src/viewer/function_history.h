#pragma once

#include "analysis/metrics/metric.h"
#include "analysis/stacks/stack_paths.h"
#include "base/json/json_writer.h"
#include "viewer/buckets.h"

namespace tracelode::viewer {

// The keys "measure" and "values", for the stacks that hold one function. A heap metric gives their
// live bytes at each bucket's end, and one with times the percent of each bucket that they fill.
// Any other gives no values.
void WriteHistory(const Trace& trace, const Metric& metric, const Selection& selection,
                  StackPaths& paths, FunctionIndex function, const Buckets& buckets,
                  JsonWriter& json);

}  // namespace tracelode::viewer
