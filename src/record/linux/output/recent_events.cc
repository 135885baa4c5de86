#include "record/linux/output/recent_events.h"

#include <algorithm>

#include "record/last_seconds.h"

namespace tracelode::record {
namespace {

// Returns how many rows it dropped.
template <typename EventTable>
uint64_t DropFirstRows(EventTable& table, const Column<TimeNs>& ends, TimeNs before) {
  const auto is_kept = [&](TimeNs end) { return end >= before; };
  const size_t count = std::find_if(ends.begin(), ends.end(), is_kept) - ends.begin();
  EventTable rest;
  for (size_t row = count; row < table.size(); ++row) rest.Add(table[row]);
  table = std::move(rest);
  return count;
}

}  // namespace

void RecentEvents::Take(std::span<const StackCorrection> corrections) {
  for (const auto& [is_wait, event, stack] : corrections) {
    const uint64_t dropped = is_wait ? dropped_waits_ : dropped_samples_;
    if (event >= dropped)
      (is_wait ? trace_.waits.stack : trace_.samples.stack)[event - dropped] = stack;
  }
  TakeMemoryEvents();

  // To drop is to copy all the rest, so it waits until a fair part can go.
  const TimeNs now = trace_.recording.duration;
  if (now - whole_from_ - kept_time_ > kept_time_ / 4) DropBefore(now - kept_time_);
  if (DroppableBytes() > max_bytes_) DropBefore(whole_from_ + (now - whole_from_) / 2);
}

Trace RecentEvents::Finish() {
  trace_.heap.blocks = {};
  for (const NumberedBlock& kept : std::exchange(blocks_, {})) trace_.heap.blocks.Add(kept.block);
  trace_.vm.events = std::move(vm_events_);
  return KeepFrom(trace_, std::max(whole_from_, trace_.recording.duration - kept_time_));
}

void RecentEvents::TakeMemoryEvents() {
  HeapTables& heap = trace_.heap;
  for (const LateFree& late : std::exchange(heap.late_frees, {})) {
    if (HeapBlock* block = FindBlock(late.block)) block->freed_at = late.time;
  }
  for (const LatePool& late : std::exchange(heap.late_pools, {})) {
    if (HeapBlock* block = FindBlock(late.block))
      block->site = heap.AsPoolOf(late.heap, block->site);
  }
  for (size_t row = 0; row < heap.blocks.rows(); ++row) {
    blocks_.push_back({heap.blocks.first_number + row, heap.blocks[row]});
  }
  heap.blocks.Release();
  vm_events_.insert(vm_events_.end(), trace_.vm.events.begin(), trace_.vm.events.end());
  trace_.vm.events.clear();
}

HeapBlock* RecentEvents::FindBlock(uint64_t number) {
  const auto found =
      std::partition_point(blocks_.begin(), blocks_.end(),
                           [&](const NumberedBlock& kept) { return kept.number < number; });
  return found != blocks_.end() && found->number == number ? &found->block : nullptr;
}

uint64_t RecentEvents::DroppableBytes() const {
  const uint64_t newer_blocks =
      blocks_.end() - std::partition_point(
                          blocks_.begin(), blocks_.end(),
                          [&](const NumberedBlock& kept) { return kept.block.time < whole_from_; });
  return trace_.samples.size() * sizeof(Sample) + trace_.waits.size() * sizeof(Wait) +
         trace_.markers.rows.size() * sizeof(Marker) +
         trace_.markers.fields.size() * sizeof(MarkerField) +
         trace_.counters.points.size() * sizeof(CounterPoint) +
         newer_blocks * sizeof(NumberedBlock);
}

void RecentEvents::DropBefore(TimeNs time) {
  whole_from_ = time;
  dropped_samples_ += DropFirstRows(trace_.samples, trace_.samples.time, time);
  dropped_waits_ += DropFirstRows(trace_.waits, trace_.waits.end, time);
  std::erase_if(blocks_, [&](const NumberedBlock& kept) { return kept.block.freed_at < time; });
  std::erase_if(trace_.heap.older_frees, [&](const OlderFree& older) { return older.time < time; });
  std::erase_if(trace_.heap.snapshots,
                [&](const HeapSnapshot& snapshot) { return snapshot.time < time; });
  DropMarkers();
  DropCounterPoints();
}

void RecentEvents::DropMarkers() {
  MarkerTable kept;
  for (Marker marker : trace_.markers.rows) {
    if (marker.time.end < whole_from_) continue;
    const std::span<const MarkerField> fields = trace_.markers.FieldsOf(marker);
    marker.first_field = static_cast<uint32_t>(kept.fields.size());
    kept.fields.insert(kept.fields.end(), fields.begin(), fields.end());
    kept.rows.push_back(marker);
  }
  trace_.markers = std::move(kept);
}

// Each counter keeps the value that it had then.
void RecentEvents::DropCounterPoints() {
  Table<CounterIndex, TimeNs> last_before(trace_.counters.counters.size(), kBeforeTrace);
  Column<CounterPoint>& points = trace_.counters.points;
  for (const CounterPoint& point : points) {
    if (point.time < whole_from_) last_before[point.counter] = point.time;
  }
  std::erase_if(points,
                [&](const CounterPoint& point) { return point.time < last_before[point.counter]; });
}

}  // namespace tracelode::record
