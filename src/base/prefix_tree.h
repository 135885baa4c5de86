#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "base/hash.h"
#include "base/table.h"

namespace tracelode {

// Interns sequences by shared prefix. A node stands for the path from a root down to it, and no
// node for the empty path. A parent's index is below its children's.
//
// The new nodes of a path are appended together, so each is found right after its parent. Only
// the first of them, where the path branches off, needs an entry in the hash table.
template <typename NodeIndex, typename Element>
class PrefixTree {
 public:
  // The node for the path of `node` followed by `elements`.
  NodeIndex Extend(NodeIndex node, std::span<const Element> elements) {
    size_t matched = 0;
    for (; matched < elements.size(); ++matched) {
      const NodeIndex child = FindChild(node, elements[matched]);
      if (!child.valid()) break;
      node = child;
    }
    if (matched == elements.size()) return node;

    branches_.insert({{node, elements[matched]}, NodeIndex::After(nodes_.size())});
    for (const Element& element : elements.subspan(matched)) node = nodes_.Add({node, element});
    return node;
  }

  NodeIndex Extend(NodeIndex node, const Element& element) {
    return Extend(node, std::span(&element, 1));
  }

  NodeIndex parent(NodeIndex node) const { return nodes_[node].parent; }
  Element last(NodeIndex node) const { return nodes_[node].element; }
  size_t size() const { return nodes_.size(); }
  IndexRange<NodeIndex> indexes() const { return nodes_.indexes(); }
  void Reserve(size_t nodes) { nodes_.Reserve(nodes); }
  void Prefetch(NodeIndex node) const { __builtin_prefetch(&nodes_[node]); }

 private:
  struct Node {
    NodeIndex parent;
    Element element;
  };

  NodeIndex FindChild(NodeIndex node, const Element& element) const {
    if (node.valid() && node.value() + size_t{1} < nodes_.size()) {
      const NodeIndex next(node.value() + 1);
      if (nodes_[next].parent == node && nodes_[next].element == element) return next;
    }
    const auto branch = branches_.find({node, element});
    return branch == branches_.end() ? NodeIndex() : branch->second;
  }

  Table<NodeIndex, Node> nodes_;
  HashMap<std::pair<NodeIndex, Element>, NodeIndex> branches_;
};

}  // namespace tracelode
