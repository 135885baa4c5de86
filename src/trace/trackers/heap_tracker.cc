#include "trace/trackers/heap_tracker.h"

#include <algorithm>

#include "trace/trackers/counter_tracker.h"

namespace tracelode {
namespace {

constexpr ProblemKind kMissedFrees = {
    "missed_frees", "Heap blocks whose address was allocated again, though no free was seen",
    "Each counts as freed at that moment. Events were lost, or the program frees through a "
    "function that is not recorded."};

}  // namespace

void HeapTracker::Allocate(TimeNs time, SiteIndex site, uint64_t address, uint64_t size) {
  HeapTables& tables = trace_.heap;
  const HeapIndex index = tables.sites[site].heap;
  const Heap& heap = tables.heaps[index];
  HeapState& state = heaps_.GrowTo(index);
  const Known known = {first_block_ + tables.blocks.size(),
                       state.is_counted ? EstimateBlock(heap, size).bytes : 0};
  const auto [entry, is_new] = state.live.try_emplace(address, known);
  if (!is_new) {
    EndBlock(Change(time, heap.process, -entry->second.bytes), entry->second.number);
    ++levels_[heap.process].missed_frees;
    entry.value() = known;
  }
  tables.blocks.Add({Change(time, heap.process, known.bytes), kAfterTrace, site, size});
}

bool HeapTracker::Free(TimeNs time, HeapIndex heap, uint64_t address) {
  HashMap<uint64_t, Known>& live = heaps_.GrowTo(heap).live;
  const auto entry = live.find(address);
  if (entry == live.end()) return false;
  const Known known = entry->second;
  // Erasing by position would search for the next entry, through a table that may be nearly empty.
  live.erase(address);
  EndBlock(Change(time, trace_.heap.heaps[heap].process, -known.bytes), known.number);
  return true;
}

void HeapTracker::AddOlderFree(TimeNs time, SiteIndex site) {
  trace_.heap.older_frees.push_back({time, site});
}

void HeapTracker::FreeAll(TimeNs time, HeapIndex heap) {
  for (const auto& [address, known] : std::exchange(heaps_.GrowTo(heap).live, {})) {
    EndBlock(Change(time, trace_.heap.heaps[heap].process, -known.bytes), known.number);
  }
}

void HeapTracker::MarkAsPool(HeapIndex heap, uint64_t address, HeapIndex carver) {
  const HashMap<uint64_t, Known>& live = heaps_.GrowTo(heap).live;
  const auto entry = live.find(address);
  if (entry == live.end()) return;
  HeapTables& tables = trace_.heap;
  const uint64_t number = entry->second.number;
  if (number >= first_block_) {
    tables.MarkAsPool(number - first_block_, carver);
  } else {
    late_.pools.push_back({number, carver});
  }
}

HeapIndex HeapTracker::SnapshotHeap(const Heap& described) {
  HeapIndex& heap = snapshot_heaps_[described.Key()];
  if (!heap.valid()) heap = trace_.heap.heaps.Intern(described);
  return heap;
}

void HeapTracker::AddSnapshot(TimeNs time, HeapIndex heap, std::span<const LiveBlock> blocks) {
  HeapState& state = heaps_.GrowTo(heap);
  if (time <= state.snapshot_time) return;
  state.snapshot_time = time;
  trace_.heap.snapshots.push_back({time, heap});

  BlockTable& table = trace_.heap.blocks;
  auto before = std::exchange(state.in_snapshot, {});
  for (const LiveBlock& block : blocks) {
    std::vector<uint64_t>& numbers = state.in_snapshot[block];
    if (const auto alike = before.find(block); alike != before.end() && !alike->second.empty()) {
      numbers.push_back(alike->second.back());
      alike.value().pop_back();
    } else {
      numbers.push_back(first_block_ + table.size());
      table.Add({time, kAfterTrace, block.site, block.size});
    }
  }
  for (const auto& [block, numbers] : before) {
    for (const uint64_t number : numbers) EndBlock(time, number);
  }
}

void HeapTracker::FlushCounters() {
  for (const ProcessIndex process : levels_.indexes()) levels_[process].bytes.Flush(counters_);
}

void HeapTracker::Forget(HeapIndex heap) {
  heaps_.GrowTo(heap) = {};
}

LateChanges HeapTracker::HandOverBlocks() {
  first_block_ += trace_.heap.blocks.size();
  return std::exchange(late_, {});
}

void HeapTracker::ReportProblems(ProblemList& problems) const {
  for (const ProcessIndex process : levels_.indexes()) {
    const uint64_t count = levels_[process].missed_frees;
    if (count > 0) problems.Add(kMissedFrees, count, trace_.ProcessLabel(process));
  }
}

// Clocks are coarser than allocators, and times alone must tell the order of events.
TimeNs HeapTracker::Change(TimeNs time, ProcessIndex process, double bytes) {
  ProcessLevel& level = levels_.GrowTo(process);
  if (!level.bytes.valid()) {
    level.is_relative |= trace_.processes[process].lifetime.begin == kBeforeTrace;
    level.bytes = LevelCounter(trace_.counters.counters.Intern(
        {process, trace_.strings.Intern(kHeapCounter), level.is_relative}));
  }
  time = std::max(time, level.bytes.latest() + 1);
  level.bytes.Set(time, level.bytes.level() + bytes, counters_);
  return time;
}

void HeapTracker::EndBlock(TimeNs time, uint64_t number) {
  BlockTable& blocks = trace_.heap.blocks;
  if (number >= first_block_) {
    blocks.freed_at[number - first_block_] = time;
  } else {
    late_.frees.push_back({time, number});
  }
}

}  // namespace tracelode
