#pragma once

#include "formats/etl/decoded.h"
#include "trace/heap_tracker.h"

namespace tracelode::etl {

// Takes the events of Windows' heaps in time order.
class HeapImporter {
 public:
  explicit HeapImporter(Trace& trace) : trace_(trace), tracker_(trace) {}

  void Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void Finish();

 private:
  HeapIndex HeapOf(ProcessIndex process, uint64_t handle);

  Trace& trace_;
  HeapTracker tracker_;
  HashMap<std::pair<ProcessIndex, uint64_t>, HeapIndex> heaps_;
  uint64_t without_stack_ = 0;
};

}  // namespace tracelode::etl
