#pragma once

#include <string>

#include "formats/perf/tasks.h"
#include "trace/heap_tracker.h"

namespace tracelode::record {

// Takes the profiles of the JavaScript heap that Node processes leave in a folder.
struct NodeHeaps {
  std::string folder;
  uint64_t interval = 0;
  uint64_t origin = 0;  // The monotonic clock at the trace's start.

  // Those that were made before `time`. The later ones stay.
  void Take(TimeNs time, perf::Tasks& tasks, Trace& trace, HeapTracker& heaps) const;
};

}  // namespace tracelode::record
