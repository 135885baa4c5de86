#pragma once

#include <span>
#include <vector>

#include "formats/etl/container/decoded.h"
#include "formats/etl/importers/memory_ends.h"
#include "formats/etl/importers/vm_rundown.h"
#include "trace/trackers/process_tracker.h"
#include "trace/trackers/vm_tracker.h"

namespace tracelode::etl {

// Takes VirtualAlloc, VirtualFree and their rundowns in time order. It holds them until the end,
// since the last rundown and the images say what was there at the start.
class VmImporter {
 public:
  VmImporter(std::span<const KeptRecord> views, const MemoryEnds& ends, Trace& trace,
             ProcessTracker& processes)
      : views_(views),
        ends_(ends),
        trace_(trace),
        processes_(processes),
        tracker_(trace, VmSource::kEtw) {}

  // `thread` logged the event, and may be in another process than the memory.
  void Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void Finish();

 private:
  struct Gathered {
    ThreadIndex main_thread;
    Column<VmEvent> calls;
    RawStackIndex latest_user_stack;
    size_t calls_with_that_stack = 0;  // In a row.
    std::vector<ListedRegion> listed;
    std::vector<VmEvent> mapped;  // Images and views.
    HashSet<uint64_t> image_bases;
    HashSet<uint64_t> view_bases;
    bool is_32_bit = false;

    bool empty() const { return calls.empty() && listed.empty(); }
  };

  ThreadIndex MainThreadOf(ProcessIndex process);
  bool IsInExit(ProcessIndex process, TimeNs time) const;
  void AddImages();
  void AddViews();
  size_t CountExitReleases(ProcessIndex process, const Gathered& gathered) const;
  uint64_t LimitOf(const Gathered& gathered) const;
  Column<VmEvent> TakeEvents(ProcessIndex process, Gathered& gathered) const;
  void Replay(ProcessIndex process, Gathered& gathered);

  std::span<const KeptRecord> views_;
  const MemoryEnds& ends_;
  Trace& trace_;
  ProcessTracker& processes_;
  VmTracker tracker_;
  Table<ProcessIndex, Gathered> gathered_;
  uint64_t without_stack_ = 0;
};

}  // namespace tracelode::etl
