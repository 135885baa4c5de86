#pragma once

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
  struct Match {
    const CodeSpan* span = nullptr;
    TimeRange valid;  // The times that give this same answer, found or not.
  };

  CodeIndex() = default;
  // `spans` must outlive the index.
  explicit CodeIndex(std::span<const CodeSpan> spans);

  Match Find(uint64_t address, TimeNs time) const;

 private:
  struct Entry {
    TimeRange lifetime;
    const CodeSpan* span = nullptr;
  };

  struct Node {
    uint32_t first_entry = 0;
    uint32_t entry_count = 0;
    uint32_t next_used_ancestor = 0;  // Node 0 does not exist.
  };

  size_t BoundariesUpTo(uint64_t address) const;
  template <typename Visit>
  void ForEachNodeCovering(AddressRange addresses, const Visit& visit) const;

  // Leaf i lies between boundaries i and i + 1, and is node boundaries_.size() + i.
  std::vector<uint64_t> boundaries_;
  std::vector<Node> nodes_;
  std::vector<Entry> entries_;
};

}  // namespace tracelode
