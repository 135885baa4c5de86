#include "trace/code_index.h"

#include <algorithm>
#include <iterator>

namespace tracelode {

size_t CodeIndex::BoundariesUpTo(uint64_t address) const {
  // A binary search without branches: they would be mispredicted half of the time.
  size_t first = 0;
  for (size_t count = boundaries_.size(); count > 1; count -= count / 2) {
    first = boundaries_[first + count / 2] <= address ? first + count / 2 : first;
  }
  return first + (boundaries_[first] <= address ? 1 : 0);
}

template <typename Visit>
void CodeIndex::ForEachNodeCovering(AddressRange addresses, const Visit& visit) const {
  size_t left = boundaries_.size() + BoundariesUpTo(addresses.begin) - 1;
  size_t right = boundaries_.size() + BoundariesUpTo(addresses.end) - 1;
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
    entries_[--nodes_[node].first_entry] = {span->lifetime, span};
  }
}

CodeIndex::Match CodeIndex::Find(uint64_t address, TimeNs time) const {
  Match miss;
  if (boundaries_.empty() || address < boundaries_.front() || address >= boundaries_.back()) {
    return miss;
  }
  for (size_t node = boundaries_.size() + BoundariesUpTo(address) - 1; node != 0;
       node = nodes_[node].next_used_ancestor) {
    const std::span<const Entry> entries =
        std::span(entries_).subspan(nodes_[node].first_entry, nodes_[node].entry_count);
    const auto later =
        std::partition_point(entries.begin(), entries.end(),
                             [&](const Entry& entry) { return entry.lifetime.end <= time; });
    if (later != entries.end()) {
      if (later->lifetime.begin <= time) return {later->span, later->lifetime};
      miss.valid.end = std::min(miss.valid.end, later->lifetime.begin);
    }
    if (later != entries.begin()) {
      miss.valid.begin = std::max(miss.valid.begin, std::prev(later)->lifetime.end);
    }
  }
  return miss;
}

}  // namespace tracelode
