#pragma once

#include <span>

#include "base/containers/hash.h"
#include "formats/etl/supplements.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// The last moment at which each process's heaps and regions count.
class MemoryEnds {
 public:
  MemoryEnds(std::span<const Shutdown> shutdowns, ProcessTracker& processes, const Trace& trace)
      : trace_end_(trace.recording.duration) {
    if (!trace.recording.clock_origin) return;
    for (const Shutdown& shutdown : shutdowns) {
      const TimeNs time = TimeSince(*trace.recording.clock_origin, shutdown.timestamp);
      if (time > 0 && time < trace_end_) ends_[processes.ProcessAt(time, shutdown.pid)] = time;
    }
  }

  TimeNs Of(ProcessIndex process) const {
    const auto found = ends_.find(process);
    return found == ends_.end() ? trace_end_ : found->second;
  }

 private:
  TimeNs trace_end_;
  HashMap<ProcessIndex, TimeNs> ends_;
};

}  // namespace tracelode::etl
