#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "base/containers/column.h"
#include "base/containers/prefetch.h"
#include "base/containers/probing_map.h"
#include "base/error.h"

namespace tracelode {

// Interns sequences of indexes by shared prefix. A node stands for the path from a root down to
// it, and no node for the empty path. Node indexes have gaps; a parent's is below its children's.
//
// The new nodes of a path are stored as one run of words: a link to the node that they branch off,
// then their elements. So a node costs four bytes, its first child is found right after it, and
// only the start of a run needs an entry in the hash table.
template <typename NodeIndex, typename Element>
class PrefixTree {
 public:
  // The node for the path of `node` followed by `elements`.
  NodeIndex Extend(NodeIndex node, std::span<const Element> elements) {
    size_t matched = 0;
    for (; matched < elements.size(); ++matched) {
      // The newest node has no children, and its run can simply go on.
      if (IsNewest(node)) return Append(elements.subspan(matched));
      const NodeIndex child = FindChild(node, elements[matched]);
      if (!child.valid()) return AddRun(node, elements.subspan(matched));
      node = child;
    }
    return node;
  }

  NodeIndex Extend(NodeIndex node, const Element& element) {
    return Extend(node, std::span(&element, 1));
  }

  // As FindChild(), but only for the child that is stored right after its parent. That costs no
  // further cache miss.
  NodeIndex FindFirstChild(NodeIndex node, const Element& element) const {
    const size_t next = node.value() + size_t{1};
    return next < words_.size() && words_[next] == element.value() ? NodeIndex(next) : NodeIndex();
  }

  // None if that path was never added.
  NodeIndex FindChild(NodeIndex node, const Element& element) const {
    if (const NodeIndex first = FindFirstChild(node, element); first.valid()) return first;
    const NodeIndex* branch = branches_.Find({node, element});
    return branch == nullptr ? NodeIndex() : *branch;
  }

  // Hints that `node` will soon be extended by a path that starts with `element`.
  void Prefetch(NodeIndex node, const Element& element) const {
    if (node.valid()) PrefetchMemory(&words_[node.value()]);
    branches_.Prefetch({node, element});
  }

  NodeIndex parent(NodeIndex node) const {
    const uint32_t before = words_[node.value() - 1];
    if (before < kLinkBit) return NodeIndex(node.value() - 1);
    return before == kLinkBit ? NodeIndex() : NodeIndex(before - kLinkBit);
  }

  Element last(NodeIndex node) const { return Element(words_[node.value()]); }

  // Whether an index below the limit is a node, and not a gap.
  bool IsNode(NodeIndex node) const { return words_[node.value()] < kLinkBit; }

  // No node's index reaches this.
  size_t index_limit() const { return words_.size(); }

  void Reserve(size_t words, size_t paths) {
    words_.reserve(words);
    branches_.Reserve(paths);
  }

 private:
  // Marks a link. Word 0 is always one, so a link to it can mean "no parent".
  static constexpr uint32_t kLinkBit = uint32_t{1} << 31;

  bool IsNewest(NodeIndex node) const { return node.value() + size_t{1} == words_.size(); }

  NodeIndex AddRun(NodeIndex parent, std::span<const Element> elements) {
    words_.push_back(kLinkBit + (parent.valid() ? parent.value() : 0));
    branches_[{parent, elements.front()}] = NodeIndex(words_.size());
    return Append(elements);
  }

  NodeIndex Append(std::span<const Element> elements) {
    uint32_t all_bits = 0;
    for (const Element& element : elements) {
      words_.push_back(element.value());
      all_bits |= element.value();
    }
    if (words_.size() >= kLinkBit || all_bits >= kLinkBit) {
      throw Error("the trace's distinct stacks have more than two billion frames");
    }
    return NodeIndex(words_.size() - 1);
  }

  Column<uint32_t> words_;
  ProbingMap<std::pair<NodeIndex, Element>, NodeIndex> branches_;
};

}  // namespace tracelode
