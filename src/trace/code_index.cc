#include "trace/code_index.h"

#include <algorithm>
#include <array>

#include "base/prefetch.h"

namespace tracelode {
namespace {

// Binary searches without branches, a few in step so that the CPU overlaps them. A key below all
// of `sorted` gets position 0.
void FindLastNotAbove(std::span<const uint64_t> sorted, std::span<const uint64_t> keys,
                      std::span<uint32_t> positions) {
  constexpr size_t kLanes = 4;
  for (size_t first = 0; first < keys.size(); first += kLanes) {
    const auto index = [&](size_t lane) { return std::min(first + lane, keys.size() - 1); };
    const std::array<uint64_t, kLanes> key = {keys[index(0)], keys[index(1)], keys[index(2)],
                                              keys[index(3)]};
    std::array<size_t, kLanes> found{};
    for (size_t count = sorted.size(); count > 1; count -= count / 2) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t middle = found[lane] + count / 2;
        found[lane] = sorted[middle] <= key[lane] ? middle : found[lane];
      }
    }
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane)
      positions[index(lane)] = static_cast<uint32_t>(found[lane]);
  }
}

}  // namespace

CodeIndex::Segment CodeIndex::SegmentOf(uint64_t address) const {
  Segment segment = 0;
  SegmentsOf({&address, 1}, {&segment, 1});
  return segment;
}

void CodeIndex::SegmentsOf(std::span<const uint64_t> addresses, std::span<Segment> segments) const {
  if (boundaries_.empty()) {
    std::fill_n(segments.begin(), addresses.size(), 0);
    return;
  }

  // One pass for each level of the index, so that the cache misses of all addresses overlap.
  FindLastNotAbove(block_starts_, addresses, segments);
  for (size_t i = 0; i < addresses.size(); ++i)
    PrefetchMemory(&boundaries_[size_t{segments[i]} * kBlockSize]);

  for (size_t i = 0; i < addresses.size(); ++i) {
    size_t leaf = size_t{segments[i]} * kBlockSize;
    for (size_t step = kBlockSize / 2; step > 0; step /= 2) {
      leaf += boundaries_[leaf + step] <= addresses[i] ? step : 0;
    }
    const bool is_inside =
        addresses[i] - boundaries_.front() < boundaries_.back() - boundaries_.front();
    segments[i] = static_cast<Segment>(boundaries_.size() + leaf) * Segment{is_inside};
    PrefetchMemory(&nodes_[segments[i]]);
  }
  for (size_t i = 0; i < addresses.size(); ++i) {
    PrefetchMemory(entries_.data() + nodes_[segments[i]].first_entry);
  }
}

template <typename Visit>
void CodeIndex::ForEachNodeCovering(AddressRange addresses, const Visit& visit) const {
  size_t left = SegmentOf(addresses.begin);
  size_t right = SegmentOf(addresses.end - 1) + 1;
  for (; left < right; left /= 2, right /= 2) {
    if (left % 2 == 1) visit(left++);
    if (right % 2 == 1) visit(--right);
  }
}

CodeIndex::CodeIndex(std::span<const CodeSpan> spans) {
  for (const CodeSpan& span : spans) {
    boundaries_.push_back(span.addresses.begin);
    boundaries_.push_back(span.addresses.end);
  }
  std::sort(boundaries_.begin(), boundaries_.end());
  boundaries_.erase(std::unique(boundaries_.begin(), boundaries_.end()), boundaries_.end());
  while (boundaries_.size() % kBlockSize != 0) boundaries_.push_back(boundaries_.back());
  for (size_t i = 0; i < boundaries_.size(); i += kBlockSize)
    block_starts_.push_back(boundaries_[i]);
  nodes_.resize(2 * boundaries_.size());

  std::vector<std::pair<size_t, const CodeSpan*>> placements;
  for (const CodeSpan& span : spans) {
    ForEachNodeCovering(span.addresses, [&](size_t node) {
      placements.emplace_back(node, &span);
      ++nodes_[node].entry_count;
    });
  }

  uint32_t entry_count = 0;
  for (size_t index = 1; index < nodes_.size(); ++index) {
    const Node& parent = nodes_[index / 2];
    nodes_[index].next_used_ancestor =
        parent.entry_count > 0 ? static_cast<uint32_t>(index / 2) : parent.next_used_ancestor;
    entry_count += nodes_[index].entry_count;
    nodes_[index].first_entry = entry_count;
  }

  // A timeline lists the spans of any one address oldest first. Filling each node from its end,
  // newest first, keeps that order and leaves first_entry at the node's start.
  entries_.resize(entry_count);
  for (auto placement = placements.rbegin(); placement != placements.rend(); ++placement) {
    const auto [node, span] = *placement;
    entries_[--nodes_[node].first_entry] = *span;
  }
}

}  // namespace tracelode
