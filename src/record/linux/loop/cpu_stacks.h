#pragma once

#include "trace/model/trace.h"

namespace tracelode::record {

// Makes the trace's CPU events refer to copies of their stacks in `to`.
void CopyCpuStacks(Trace& trace, const StackTree& from, StackTree& to);

// The stacks of a recording's samples and waits. A busy program makes new ones without end, so they
// have a tree of their own, which can be emptied while heap blocks and regions keep theirs.
class CpuStacks {
 public:
  explicit CpuStacks(Trace& trace) : trace_(trace) {}

  StackTree& tree() { return tree_; }

  // If the tree is large, keeps only the stacks of the events that are still in the trace, and
  // returns true. Any other index into it is then void.
  bool Prune();

 private:
  // About 4 MB with the writer's tables, and minutes of a browser. Each pruning makes the file
  // repeat the common stacks.
  static constexpr size_t kLeastLimit = 400'000;

  Trace& trace_;
  StackTree tree_;
  size_t limit_ = kLeastLimit;
};

}  // namespace tracelode::record
