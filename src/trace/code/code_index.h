#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/code/code_timeline.h"

namespace tracelode {

// Finds the code at an address and a time, in logarithmic time however often addresses are reused.
//
// It is a segment tree over the addresses. All spans kept at one node cover that node's whole
// range, so they follow one another in time and can be searched by it.
class CodeIndex {
 public:
  // What a lookup needs of a CodeSpan, in half a cache line.
  struct alignas(32) Entry {
    TimeRange lifetime;
    uint32_t code = 0;
    uint64_t base = 0;
  };

  struct Query {
    uint64_t address = 0;
    TimeNs time = 0;
    TimeRange valid;  // Find() narrows it to the times that give the same answer.
  };

  static constexpr size_t kMostAtOnce = 128;

  CodeIndex() = default;
  explicit CodeIndex(std::span<const CodeSpan> spans);

  // Sets `found` to the code for each of up to kMostAtOnce queries, or to null. Many at once are
  // several times faster for each.
  void Find(std::span<Query> queries, std::span<const Entry*> found) const;

 private:
  static constexpr size_t kBlockSize = 8;

  struct Node {
    uint32_t first_entry = 0;
    uint32_t entry_count = 0;
    uint32_t next_used_ancestor = 0;
  };

  void FindLeaves(std::span<const uint64_t> addresses, std::span<uint32_t> leaves) const;
  const Entry* FindFromLeaf(uint32_t leaf, Query& query) const;
  template <typename Visit>
  void ForEachNodeCovering(AddressRange addresses, const Visit& visit) const;

  // The addresses from boundary i to the next are the leaf node boundaries_.size() + i.
  std::vector<uint64_t> boundaries_;
  // Every kBlockSize-th boundary. Searching these first touches far fewer cache lines.
  std::vector<uint64_t> block_starts_;
  std::vector<Node> nodes_;  // Node 0 is not used.
  std::vector<Entry> entries_;
};

}  // namespace tracelode
