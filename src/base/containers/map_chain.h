#pragma once

#include <vector>

#include "base/containers/table.h"

namespace tracelode {

// Maps a node of a tree, after those of its ancestors that `mapped` lacks, and returns the result.
// `make(node, mapped_parent)` must not return a default value, which stands for no node. Without
// recursion, since a trace decides how deep the tree is.
template <typename Node, typename Value, typename ParentOf, typename Make>
Value MapChain(Node node, Table<Node, Value>& mapped, const ParentOf& parent_of, const Make& make) {
  std::vector<Node> missing;
  for (; node.valid() && mapped.GetOrDefault(node) == Value(); node = parent_of(node)) {
    missing.push_back(node);
  }
  Value value = mapped.GetOrDefault(node);
  for (auto next = missing.rbegin(); next != missing.rend(); ++next) {
    value = make(*next, value);
    mapped.GrowTo(*next) = value;
  }
  return value;
}

}  // namespace tracelode
