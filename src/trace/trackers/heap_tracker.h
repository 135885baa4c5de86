#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/containers/hash.h"
#include "trace/model/late_changes.h"
#include "trace/model/trace.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode {

// Fills the heap tables from any source. It holds only the blocks that are live.
//
// The events of each process come in time order. Heaps of events also give the process its
// heap-allocated counter.
class HeapTracker {
 public:
  explicit HeapTracker(Trace& trace) : trace_(trace), counters_(trace.counters) {}

  void Allocate(TimeNs time, SiteIndex site, uint64_t address, uint64_t size);
  // Returns false, and does nothing, if the block is not known.
  bool Free(TimeNs time, HeapIndex heap, uint64_t address);
  // For a block that turns out to have been freed at some time before.
  void AddMissedFree(TimeNs time, HeapIndex heap, uint64_t address) {
    if (Free(time, heap, address)) ++levels_[trace_.heap.heaps[heap].process].missed_frees;
  }
  // For a block that was not known, in a heap that is not sampled.
  void AddOlderFree(TimeNs time, SiteIndex site);
  void FreeAll(TimeNs time, HeapIndex heap);
  // The block is carved up by `carver`. Nothing happens if it is not known.
  void MarkAsPool(HeapIndex heap, uint64_t address, HeapIndex carver);
  // For a heap whose bytes are in another's pools, or come through AddToCounter(). Call it before
  // its first event.
  void LeaveOutOfCounter(HeapIndex heap) { heaps_.GrowTo(heap).is_counted = false; }
  void AddToCounter(TimeNs time, ProcessIndex process, double bytes) {
    Change(time, process, bytes);
  }
  bool IsLive(HeapIndex heap, uint64_t address) {
    return heaps_.GrowTo(heap).live.contains(address);
  }

  // The heap of snapshots with the process, name and instance of `described`, which is added if
  // this tracker has none yet.
  HeapIndex SnapshotHeap(const Heap& described);

  struct LiveBlock {
    SiteIndex site;
    uint64_t size = 0;

    auto Key() const { return std::tie(site, size); }
    bool operator==(const LiveBlock&) const = default;
  };
  // All that is live at `time`. Blocks that look like those of the snapshot before are taken to be
  // the same ones. A snapshot that is no later than that one is dropped.
  void AddSnapshot(TimeNs time, HeapIndex heap, std::span<const LiveBlock> blocks);

  // The process had blocks before its first event, so its counter is relative.
  void NoteOlderBlocks(ProcessIndex process) { levels_.GrowTo(process).is_relative = true; }
  // Brings the counters up to the latest events.
  void FlushCounters();
  // No more events of the heap will come.
  void Forget(HeapIndex heap);

  // For a recorder that is about to save the trace's blocks and empty their table. Returns what
  // has happened to the blocks that left it before.
  LateChanges HandOverBlocks();
  size_t unsaved_events() const { return trace_.heap.blocks.size() + late_.frees.size(); }

  void ReportProblems(ProblemList& problems) const;

 private:
  struct Known {
    uint64_t number = 0;
    double bytes = 0;
  };

  struct HeapState {
    HashMap<uint64_t, Known> live;  // By address.
    HashMap<LiveBlock, std::vector<uint64_t>> in_snapshot;
    TimeNs snapshot_time = kBeforeTrace;
    bool is_counted = true;
  };

  struct ProcessLevel {
    LevelCounter bytes;
    bool is_relative = false;
    uint64_t missed_frees = 0;
  };

  // Returns the event's time, which is later than that of the process's previous event.
  TimeNs Change(TimeNs time, ProcessIndex process, double bytes);
  void EndBlock(TimeNs time, uint64_t number);

  Trace& trace_;
  CounterTracker counters_;
  Table<HeapIndex, HeapState> heaps_;
  HashMap<std::tuple<ProcessIndex, StringIndex, uint64_t>, HeapIndex> snapshot_heaps_;
  Table<ProcessIndex, ProcessLevel> levels_;
  uint64_t first_block_ = 0;  // The number of the first block that is still in the trace.
  LateChanges late_;
};

}  // namespace tracelode
