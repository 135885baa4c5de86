#pragma once

#include <cstdint>
#include <optional>

#include "analysis/select/selection.h"
#include "analysis/stacks/functions.h"
#include "trace/model/trace.h"

namespace tracelode {

// Numbers the calls in the stacks of a selection, inlined ones too, so that all under a call
// follow it. "Under this call" is then a range, and needs no recursion.
class StackNumbers {
 public:
  struct Node {
    int64_t first = 0;  // Of its outermost function.
    int64_t end = 0;    // After all under it. 0 if no event has the node.
    uint32_t levels = 0;
    uint32_t depth = 0;
  };

  StackNumbers(const Trace& trace, const Selection& selection, const Functions& functions);

  const Table<StackIndex, Node>& nodes() const { return nodes_; }
  // Of its innermost call.
  std::optional<int64_t> Of(StackIndex stack) const {
    if (!stack.valid()) return std::nullopt;
    return nodes_[stack].first + nodes_[stack].levels - 1;
  }

 private:
  void MarkUsedNodes(const Trace& trace, const Selection& selection, const Functions& functions);

  Table<StackIndex, Node> nodes_;
};

}  // namespace tracelode
