#pragma once

#include <vector>

#include "formats/etl/decoded.h"
#include "trace/process_tracker.h"
#include "trace/vm_tracker.h"

namespace tracelode::etl {

// Takes VirtualAlloc, VirtualFree and their rundowns in time order. It holds them until the end,
// since the last rundown and the images say what was there at the start.
class VmImporter {
 public:
  VmImporter(Trace& trace, ProcessTracker& processes)
      : trace_(trace), processes_(processes), tracker_(trace, VmSource::kEtw) {}

  // `thread` logged the event, and may be in another process than the memory.
  void Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void Finish();

 private:
  struct Gathered {
    ThreadIndex main_thread;
    Column<VmEvent> events;
    std::vector<VmEvent> at_end;
    bool has_rundown = false;
    bool is_32_bit = false;
  };

  ThreadIndex MainThreadOf(ProcessIndex process);
  void AddImages();
  static void AddOlderRegions(Gathered& gathered, TimeNs start);
  uint64_t LimitOf(const Gathered& gathered) const;
  void Replay(ProcessIndex process, Gathered& gathered);

  Trace& trace_;
  ProcessTracker& processes_;
  VmTracker tracker_;
  Table<ProcessIndex, Gathered> gathered_;
  uint64_t without_stack_ = 0;
};

}  // namespace tracelode::etl
