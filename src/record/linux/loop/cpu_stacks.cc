#include "record/linux/loop/cpu_stacks.h"

#include <algorithm>
#include <utility>

#include "base/containers/map_chain.h"
#include "trace/model/table_passes.h"

namespace tracelode::record {

void CopyCpuStacks(Trace& trace, const StackTree& from, StackTree& to) {
  Table<StackIndex, StackIndex> copies;
  const auto copy = [&](StackIndex& stack) {
    stack = MapChain(
        stack, copies, [&](StackIndex node) { return from.parent(node); },
        [&](StackIndex node, StackIndex parent) { return to.Extend(parent, from.last(node)); });
  };
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if constexpr (Description::kInfo.rows == schema::Rows::kCpuEvents)
      schema::ChangeCells<Description, StackIndex>(trace, copy);
  });
}

bool CpuStacks::Prune() {
  if (tree_.index_limit() < limit_) return false;
  const StackTree full = std::exchange(tree_, {});
  CopyCpuStacks(trace_, full, tree_);
  limit_ = std::max(kLeastLimit, 2 * tree_.index_limit());
  return true;
}

}  // namespace tracelode::record
