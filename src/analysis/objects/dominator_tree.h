#pragma once

#include <cstdint>

#include "base/containers/column.h"
#include "trace/model/heap_graph.h"

namespace tracelode {

// One object dominates another if every path from the root to the other goes through it. An
// object's retained size is that of all that it dominates: what would be freed along with it.
struct DominatorTree {
  // Each object is followed by all that it dominates.
  Column<uint32_t> preorder;

  // Of each object.
  Column<uint32_t> dominator;     // The nearest. The root is its own.
  Column<uint32_t> subtree_size;  // In objects, with itself.
  Column<uint64_t> retained_bytes;
};

// Edges count as they do in Chrome's DevTools. What no path reaches belongs to the root.
DominatorTree BuildDominatorTree(const HeapGraph& graph);

}  // namespace tracelode
