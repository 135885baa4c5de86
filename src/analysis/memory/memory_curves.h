#pragma once

#include <string>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// What a time line plots of a process's memory, or of its own counters.
struct MemoryCurve {
  ProcessIndex process;
  std::string name;
  bool is_relative = false;
  bool is_count = false;             // Otherwise it is in bytes.
  StringIndex heap;                  // If there is one, each point is a snapshot of it.
  std::vector<CounterPoint> points;  // At least one, in time order.
};

// The counters, then the size of each heap that is known from snapshots and so has no counter.
std::vector<MemoryCurve> SelectedMemoryCurves(const Trace& trace, const Selection& selection);

}  // namespace tracelode
