#pragma once

#include <span>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode::record {

// Stands in for the file under --keep-last: it holds a recording's events, and drops the old ones.
class RecentEvents {
 public:
  RecentEvents(Trace& trace, TimeNs kept_time, uint64_t max_bytes)
      : trace_(trace), kept_time_(kept_time), max_bytes_(max_bytes) {}

  // Takes what the trace has gained up to its duration.
  void Take(std::span<const StackCorrection> corrections);
  // No more events may come.
  Trace Finish();

 private:
  struct NumberedBlock {
    uint64_t number = 0;
    HeapBlock block;
  };

  void TakeMemoryEvents();
  HeapBlock* FindBlock(uint64_t number);
  uint64_t DroppableBytes() const;
  void DropBefore(TimeNs time);
  void DropMarkers();
  void DropCounterPoints();

  Trace& trace_;
  TimeNs kept_time_;
  uint64_t max_bytes_;
  TimeNs whole_from_ = 0;
  uint64_t dropped_samples_ = 0;
  uint64_t dropped_waits_ = 0;
  std::vector<NumberedBlock> blocks_;
  Column<VmEvent> vm_events_;  // A region's owner can be any call since the start.
};

}  // namespace tracelode::record
