// The part of SegmentReader that reads heaps, virtual memory and counters.

#include <algorithm>

#include "formats/tlode/segment_reader.h"

namespace tracelode::tlode {

void SegmentReader::Add(uint64_t number, const HeapRow& row) {
  // Blocks that were sampled in an unknown way cannot be weighed.
  if (row.kind > static_cast<uint64_t>(HeapKind::kAllocationsOnly) ||
      row.sampling > static_cast<uint64_t>(HeapSampling::kByCount)) {
    ++faults_;
    return;
  }
  heaps_.Set(number, trace_.heap.heaps.Intern(
                         {ProcessAt(row.process), TextAt(row.name), static_cast<HeapKind>(row.kind),
                          static_cast<HeapSampling>(row.sampling), row.interval, row.instance}));
}

void SegmentReader::Add(uint64_t number, const SiteRow& row) {
  const HeapIndex heap = Lookup(heaps_, row.heap);
  if (!heap.valid()) return;
  const auto count = static_cast<uint32_t>(std::min<uint64_t>(row.count, UINT32_MAX));
  sites_.Set(number,
             trace_.heap.sites.Intern({heap, ThreadAt(row.thread), StackAt(row.stack), count,
                                       row.is_outside != 0, Lookup(heaps_, row.pool_of)}));
}

void SegmentReader::Add(uint64_t number, const BlockRow& row) {
  const SiteIndex site = Lookup(sites_, row.site);
  if (!site.valid() || !IsPossible(row.time, row.lifetime_plus_one)) return;
  const auto lifetime = static_cast<TimeNs>(row.lifetime_plus_one) - 1;
  earlier_.blocks.Add(number, trace_.heap.blocks.rows());
  trace_.heap.blocks.Add(
      {row.time, lifetime < 0 ? kAfterTrace : row.time + lifetime, site, row.size});
}

void SegmentReader::Add(uint64_t /*number*/, const FreeRow& row) {
  BlockTable& blocks = trace_.heap.blocks;
  const std::optional<size_t> position = earlier_.blocks.Find(row.block);
  if (!position) ++faults_;
  if (position && IsPossible(row.time)) {
    blocks.freed_at[*position] = std::max(row.time, blocks.time[*position]);
  }
}

void SegmentReader::Add(uint64_t /*number*/, const PoolRow& row) {
  const std::optional<size_t> position = earlier_.blocks.Find(row.block);
  if (position) trace_.heap.MarkAsPool(*position, Lookup(heaps_, row.heap));
  faults_ += position ? 0 : 1;
}

void SegmentReader::Add(uint64_t /*number*/, const OlderFreeRow& row) {
  const SiteIndex site = Lookup(sites_, row.site);
  if (site.valid() && IsPossible(row.time)) trace_.heap.older_frees.push_back({row.time, site});
}

void SegmentReader::Add(uint64_t /*number*/, const SnapshotRow& row) {
  const HeapIndex heap = Lookup(heaps_, row.heap);
  if (heap.valid() && IsPossible(row.time)) trace_.heap.snapshots.push_back({row.time, heap});
}

void SegmentReader::Add(uint64_t number, const CounterRow& row) {
  counters_.Set(number, trace_.counters.counters.Intern({ProcessAt(row.process), TextAt(row.name),
                                                         row.is_relative != 0, row.is_count != 0}));
}

void SegmentReader::Add(uint64_t /*number*/, const CounterPointRow& row) {
  const CounterIndex counter = Lookup(counters_, row.counter);
  // A value has the bounds of a time, for the same reason.
  if (counter.valid() && IsPossible(row.time) && IsPossible(row.value)) {
    trace_.counters.points.push_back({row.time, row.value, counter});
  }
}

void SegmentReader::Add(uint64_t /*number*/, const VmSpaceRow& row) {
  const auto source =
      static_cast<VmSource>(std::min(row.source, static_cast<uint64_t>(VmSource::kProbe)));
  trace_.vm.spaces.Intern({ProcessAt(row.process), source, row.limit});
}

void SegmentReader::Add(uint64_t /*number*/, const VmEventRow& row) {
  if (row.origin > static_cast<uint64_t>(VmOrigin::kLeftOut) ||
      row.action > static_cast<uint64_t>(VmAction::kCheck)) {
    ++faults_;
  } else if (IsPossible(row.time)) {
    trace_.vm.events.push_back(
        {row.time,
         AddressRange::OfSize(row.address, row.size),
         {ThreadAt(row.thread), StackAt(row.stack), static_cast<VmOrigin>(row.origin)},
         static_cast<VmAction>(row.action),
         row.is_committed != 0,
         static_cast<uint16_t>(row.error)});
  }
}

}  // namespace tracelode::tlode
