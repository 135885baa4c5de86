#pragma once

#include "formats/common/reported.h"
#include "formats/etl/container/decoded.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::etl {

// Takes the events of Windows' heaps, and of those that programs report, in time order.
class HeapImporter {
 public:
  explicit HeapImporter(Trace& trace)
      : trace_(trace), tracker_(trace), reported_(trace, tracker_) {}

  void Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void ImportReported(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void Finish();

 private:
  HeapIndex HeapOf(ProcessIndex process, uint64_t handle);

  Trace& trace_;
  HeapTracker tracker_;
  ReportedHeaps reported_;
  HashMap<std::pair<ProcessIndex, uint64_t>, HeapIndex> heaps_;
  uint64_t without_stack_ = 0;
  uint64_t reported_without_stack_ = 0;
};

}  // namespace tracelode::etl
