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
  uint64_t unusable() const { return unusable_; }

 private:
  std::string folder_;
  uint64_t interval_;
  uint64_t origin_;
  uint64_t unusable_ = 0;
  std::unique_ptr<v8::HeapProfiles> profiles_;  // Its header is slow to compile.
};

}  // namespace tracelode::record
