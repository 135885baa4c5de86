#include "record/linux/output/keep_last_buffer.h"

#include <algorithm>

#include "record/trace_tail.h"
#include "trace/model/table_passes.h"

namespace tracelode::record {

void KeepLastBuffer::Take(const LateChanges& changes) {
  using Of = StackCorrection::Of;
  for (const StackCorrection& correction : changes.stacks) {
    if (correction.table == Of::kSample) Correct<schema::Samples>(correction);
    if (correction.table == Of::kWait) Correct<schema::Waits>(correction);
    if (correction.table == Of::kStackEvent) Correct<schema::StackEvents>(correction);
  }
  TakeMemoryEvents(changes);

  // To drop is to copy all the rest, so it waits until a fair part can go.
  const TimeNs now = trace_.recording.duration;
  if (now - whole_from_ - kept_time_ > kept_time_ / 4) DropBefore(now - kept_time_);
  if (DroppableBytes() > max_bytes_) DropBefore(whole_from_ + (now - whole_from_) / 2);
}

Trace KeepLastBuffer::Finish() {
  trace_.heap.blocks = {};
  for (const NumberedBlock& kept : std::exchange(blocks_, {})) trace_.heap.blocks.Add(kept.block);
  trace_.vm.events = std::move(vm_events_);
  return KeepFrom(trace_, std::max(whole_from_, trace_.recording.duration - kept_time_));
}

template <typename Description>
void KeepLastBuffer::Correct(const StackCorrection& correction) {
  const uint64_t dropped = dropped_.Of<Description>().count;
  if (correction.event >= dropped)
    schema::SetStack<Description>(trace_, correction.event - dropped, correction.stack);
}

void KeepLastBuffer::TakeMemoryEvents(const LateChanges& changes) {
  HeapTables& heap = trace_.heap;
  for (const LateFree& late : changes.frees) {
    if (HeapBlock* block = FindBlock(late.block)) block->freed_at = late.time;
  }
  for (const LatePool& late : changes.pools) {
    if (HeapBlock* block = FindBlock(late.block))
      block->site = heap.AsPoolOf(late.heap, block->site);
  }
  for (size_t row = 0; row < heap.blocks.size(); ++row) {
    blocks_.push_back({block_count_++, heap.blocks[row]});
  }
  heap.blocks.clear();
  vm_events_.insert(vm_events_.end(), trace_.vm.events.begin(), trace_.vm.events.end());
  trace_.vm.events.clear();
}

HeapBlock* KeepLastBuffer::FindBlock(uint64_t number) {
  const auto found =
      std::partition_point(blocks_.begin(), blocks_.end(),
                           [&](const NumberedBlock& kept) { return kept.number < number; });
  return found != blocks_.end() && found->number == number ? &found->block : nullptr;
}

uint64_t KeepLastBuffer::DroppableBytes() const {
  const uint64_t newer_blocks =
      blocks_.end() - std::partition_point(
                          blocks_.begin(), blocks_.end(),
                          [&](const NumberedBlock& kept) { return kept.block.time < whole_from_; });
  uint64_t bytes =
      newer_blocks * sizeof(NumberedBlock) + trace_.markers.fields.size() * sizeof(MarkerField);
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if (Description::kInfo.holds_events())
      bytes += Description::In(trace_).size() * sizeof(typename Description::Row);
  });
  return bytes;
}

void KeepLastBuffer::DropBefore(TimeNs time) {
  whole_from_ = time;
  std::erase_if(blocks_, [&](const NumberedBlock& kept) { return kept.block.freed_at < time; });
  schema::ForEachTable([&]<typename Description>(Description table) {
    if constexpr (Description::kInfo.holds_events()) DropOldRows(table);
  });
  DropUnusedFields();
}

template <typename Description>
void KeepLastBuffer::DropOldRows(Description /*table*/) {
  // Corrections find their events by number, so such tables lose only their first rows.
  constexpr bool kKeepsNumbers = Description::kInfo.rows == schema::Rows::kCpuEvents;
  const auto rows = std::exchange(Description::In(trace_), {});
  bool has_kept_one = false;
  for (size_t position = 0; position < rows.size(); ++position) {
    const typename Description::Row& row = rows[position];
    if (schema::TimeOf<Description>(row).end >= whole_from_ || (kKeepsNumbers && has_kept_one)) {
      schema::AddRow<Description>(trace_, row);
      has_kept_one = true;
    } else {
      ++dropped_.Of<Description>().count;
    }
  }
}

void KeepLastBuffer::DropUnusedFields() {
  Column<MarkerField> kept;
  for (Marker& marker : trace_.markers.rows) {
    const std::span<const MarkerField> fields = trace_.markers.FieldsOf(marker);
    marker.fields.first = static_cast<uint32_t>(kept.size());
    kept.insert(kept.end(), fields.begin(), fields.end());
  }
  trace_.markers.fields = std::move(kept);
}

// Each counter keeps the value that it had then.
void KeepLastBuffer::DropOldRows(schema::CounterPoints /*table*/) {
  Table<CounterIndex, TimeNs> last_before(trace_.counters.counters.size(), kBeforeTrace);
  Column<CounterPoint>& points = trace_.counters.points;
  for (const CounterPoint& point : points) {
    if (point.time < whole_from_) last_before[point.counter] = point.time;
  }
  std::erase_if(points,
                [&](const CounterPoint& point) { return point.time < last_before[point.counter]; });
}

}  // namespace tracelode::record
