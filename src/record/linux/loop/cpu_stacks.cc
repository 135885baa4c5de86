#include "record/linux/loop/cpu_stacks.h"

#include <algorithm>
#include <utility>

#include "base/containers/map_chain.h"

namespace tracelode::record {
namespace {

void CopyEventStacks(Trace& trace, const StackTree& from, StackTree& to) {
  Table<StackIndex, StackIndex> copies;
  for (Column<StackIndex>* column :
       {&trace.samples.stack, &trace.waits.stack, &trace.waits.waker_stack}) {
    for (StackIndex& stack : *column) {
      stack = MapChain(
          stack, copies, [&](StackIndex node) { return from.parent(node); },
          [&](StackIndex node, StackIndex parent) { return to.Extend(parent, from.last(node)); });
    }
  }
}

}  // namespace

bool CpuStacks::Prune() {
  if (tree_.index_limit() < limit_) return false;
  const StackTree full = std::exchange(tree_, {});
  CopyEventStacks(trace_, full, tree_);
  limit_ = std::max(kLeastLimit, 2 * tree_.index_limit());
  return true;
}

void CpuStacks::MoveToTrace() {
  CopyEventStacks(trace_, std::exchange(tree_, {}), trace_.stacks);
}

}  // namespace tracelode::record
