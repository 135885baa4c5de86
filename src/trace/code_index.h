#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "trace/code_timeline.h"

namespace tracelode {

// Finds the code at an address and a time, in logarithmic time however often addresses are reused.
//
// It is a segment tree over the addresses. All spans kept at one node cover that node's whole
// range, so they follow one another in time and can be searched by it.
class CodeIndex {
 public:
  // The addresses between two neighbouring boundaries of code. 0 is outside all code.
  using Segment = uint32_t;

  CodeIndex() = default;
  explicit CodeIndex(std::span<const CodeSpan> spans);

  Segment SegmentOf(uint64_t address) const;
  // The same for many addresses, which is several times faster for each.
  void SegmentsOf(std::span<const uint64_t> addresses, std::span<Segment> segments) const;

  // Narrows `valid` to the times that give the same answer, found or not.
  const CodeSpan* Find(Segment segment, TimeNs time, TimeRange& valid) const {
    for (uint32_t node = segment; node != 0; node = nodes_[node].next_used_ancestor) {
      const CodeSpan* const first = entries_.data() + nodes_[node].first_entry;
      const CodeSpan* const end = first + nodes_[node].entry_count;
      const CodeSpan* const later = std::partition_point(
          first, end, [&](const CodeSpan& entry) { return entry.lifetime.end <= time; });
      if (later != end && later->lifetime.begin <= time) {
        valid = valid.Intersect(later->lifetime);
        return later;
      }
      if (later != end) valid.end = std::min(valid.end, later->lifetime.begin);
      if (later != first) valid.begin = std::max(valid.begin, later[-1].lifetime.end);
    }
    return nullptr;
  }

 private:
  static constexpr uint32_t kBlockSize = 8;

  struct Node {
    uint32_t first_entry = 0;
    uint32_t entry_count = 0;
    uint32_t next_used_ancestor = 0;
  };

  template <typename Visit>
  void ForEachNodeCovering(AddressRange addresses, const Visit& visit) const;

  // Leaf i starts at boundary i, and is node boundaries_.size() + i. Node 0 stays empty.
  std::vector<uint64_t> boundaries_;
  // Every kBlockSize-th boundary. Searching these first touches far fewer cache lines.
  std::vector<uint64_t> block_starts_;
  std::vector<Node> nodes_;
  std::vector<CodeSpan> entries_;
};

}  // namespace tracelode
