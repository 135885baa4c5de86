#include "trace/code/code_index.h"

#include <algorithm>
#include <array>

#include "base/containers/prefetch.h"

namespace tracelode {
namespace {

// Binary searches without branches, a few in step so that the CPU overlaps them.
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

// Each step is a loop of its own over all addresses, so that their cache misses overlap.
void CodeIndex::Find(std::span<Query> queries, std::span<const Entry*> found) const {
  std::fill_n(found.begin(), queries.size(), nullptr);
  if (boundaries_.empty()) return;

  std::array<uint64_t, kMostAtOnce> candidates;
  std::array<uint32_t, kMostAtOnce> origins;
  size_t count = 0;
  const uint64_t lowest = boundaries_.front();
  const uint64_t extent = boundaries_.back() - lowest;
  for (uint32_t i = 0; i < queries.size(); ++i) {
    candidates[count] = queries[i].address;
    origins[count] = i;
    count += queries[i].address - lowest < extent ? 1 : 0;
  }

  std::array<uint32_t, kMostAtOnce> leaves;
  FindLeaves(std::span(candidates).first(count), leaves);
  for (size_t i = 0; i < count; ++i)
    PrefetchMemory(entries_.data() + nodes_[leaves[i]].first_entry);
  for (size_t i = 0; i < count; ++i)
    found[origins[i]] = FindFromLeaf(leaves[i], queries[origins[i]]);
}

// The addresses must lie between the first and the last boundary.
void CodeIndex::FindLeaves(std::span<const uint64_t> addresses, std::span<uint32_t> leaves) const {
  FindLastNotAbove(block_starts_, addresses, leaves);
  for (size_t i = 0; i < addresses.size(); ++i)
    PrefetchMemory(&boundaries_[leaves[i] * kBlockSize]);

  for (size_t i = 0; i < addresses.size(); ++i) {
    size_t boundary = leaves[i] * kBlockSize;
#pragma GCC unroll 3
    for (size_t step = kBlockSize / 2; step > 0; step /= 2) {
      boundary += static_cast<size_t>(boundaries_[boundary + step] <= addresses[i]) * step;
    }
    leaves[i] = static_cast<uint32_t>(boundaries_.size() + boundary);
    PrefetchMemory(&nodes_[leaves[i]]);
  }
}

inline const CodeIndex::Entry* CodeIndex::FindFromLeaf(uint32_t leaf, Query& query) const {
  const TimeNs time = query.time;
  TimeRange& valid = query.valid;
  for (uint32_t node = leaf; node != 0; node = nodes_[node].next_used_ancestor) {
    const Entry* const first = entries_.data() + nodes_[node].first_entry;
    const Entry* const end = first + nodes_[node].entry_count;
    const Entry* const later = std::partition_point(
        first, end, [&](const Entry& entry) { return entry.lifetime.end <= time; });
    if (later != end && later->lifetime.begin <= time) {
      valid = valid.Intersect(later->lifetime);
      return later;
    }
    if (later != end) valid.end = std::min(valid.end, later->lifetime.begin);
    if (later != first) valid.begin = std::max(valid.begin, later[-1].lifetime.end);
  }
  return nullptr;
}

template <typename Visit>
void CodeIndex::ForEachNodeCovering(AddressRange addresses, const Visit& visit) const {
  std::array<uint32_t, 2> leaves{};
  FindLeaves(std::array{addresses.begin, addresses.end - 1}, leaves);
  size_t left = leaves[0];
  size_t right = leaves[1] + size_t{1};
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
    entries_[--nodes_[node].first_entry] = {span->lifetime, span->code, span->addresses.begin};
  }
}

}  // namespace tracelode
