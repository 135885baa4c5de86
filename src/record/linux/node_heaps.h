#pragma once

#include <memory>
#include <string>

#include "formats/perf/tasks.h"
#include "trace/heap_tracker.h"

namespace tracelode::v8 {
class HeapProfiles;
}

namespace tracelode::record {

// Takes the profiles of the JavaScript heap that Node processes leave in a folder.
class NodeHeaps {
 public:
  // `origin` is the monotonic clock at the trace's start.
  NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
            HeapTracker& heaps);
  ~NodeHeaps();

  // Those that were made before `time`. The later ones stay.
  void Take(TimeNs time, perf::Tasks& tasks);

 private:
  std::string folder_;
  uint64_t interval_;
  uint64_t origin_;
  std::unique_ptr<v8::HeapProfiles> profiles_;  // Its header is slow to compile.
};

}  // namespace tracelode::record
