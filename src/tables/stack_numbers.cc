#include "tables/stack_numbers.h"

#include "analysis/select/selected_frames.h"

namespace tracelode {

StackNumbers::StackNumbers(const Trace& trace, const Selection& selection,
                           const Functions& functions)
    : nodes_(trace.stacks.index_limit()) {
  MarkUsedNodes(trace, selection, functions);

  // A parent's index is below its children's.
  Table<StackIndex, int64_t> sizes(nodes_.size());
  for (size_t position = nodes_.size(); position > 0; --position) {
    const StackIndex index(position - 1);
    if (nodes_[index].levels == 0) continue;
    sizes[index] += nodes_[index].levels;
    const StackIndex parent = trace.stacks.parent(index);
    if (parent.valid()) sizes[parent] += sizes[index];
  }

  // A node's end moves on as its children are placed.
  Node above_roots;
  for (const StackIndex index : nodes_.indexes()) {
    Node& node = nodes_[index];
    if (node.levels == 0) continue;
    const StackIndex parent = trace.stacks.parent(index);
    Node& above = parent.valid() ? nodes_[parent] : above_roots;
    node = {above.end, above.end + node.levels, node.levels, above.depth + above.levels};
    above.end += sizes[index];
  }
}

void StackNumbers::MarkUsedNodes(const Trace& trace, const Selection& selection,
                                 const Functions& functions) {
  Table<FrameIndex, uint32_t> levels_at(trace.frames.size());
  const auto mark = [&](StackIndex stack) {
    for (; stack.valid() && nodes_[stack].levels == 0; stack = trace.stacks.parent(stack)) {
      const FrameIndex frame = trace.stacks.last(stack);
      if (levels_at[frame] == 0) {
        levels_at[frame] = static_cast<uint32_t>(functions.LevelsAt(frame).size());
      }
      nodes_[stack].levels = levels_at[frame];
    }
  };
  ForEachSelectedStack(trace, selection, mark);
}

}  // namespace tracelode
