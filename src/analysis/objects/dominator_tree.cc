#include "analysis/objects/dominator_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace tracelode {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// What the program's global objects reach.
Column<uint8_t> FindProgramObjects(const HeapGraph& graph) {
  Column<uint8_t> is_reached(graph.size());
  Column<uint32_t> pending;
  const auto reach = [&](uint32_t object) {
    if (!std::exchange(is_reached[object], true)) pending.push_back(object);
  };
  for (uint32_t edge = 0; edge < graph.first_edge[1]; ++edge) {
    const uint32_t target = graph.edge_target[edge];
    if (graph.edge_type[edge] == EdgeType::kShortcut ||
        graph.NameAt(target) == "(Document DOM trees)")
      reach(target);
  }
  while (!pending.empty()) {
    const uint32_t object = pending.back();
    pending.pop_back();
    for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
      if (graph.edge_type[edge] != EdgeType::kWeak) reach(graph.edge_target[edge]);
    }
  }
  return is_reached;
}

// Lengauer and Tarjan's algorithm, with path compression and without recursion. The simpler ones
// are quadratic on common shapes, such as a linked list whose items are also in a map. Vertices are
// the objects, numbered in the order of a depth-first search.
class DominatorFinder {
 public:
  explicit DominatorFinder(const HeapGraph& graph)
      : graph_(graph), is_of_program_(FindProgramObjects(graph)), vertex_of_(graph.size(), kNone) {}

  DominatorTree Find() {
    NumberVertices();
    ListPredecessors();
    return TreeOf(FindDominators());
  }

 private:
  // The vertices that have been processed form a forest. To save memory, the fields of one that has
  // not are its parent, the first vertex that waits for it, and its semidominator so far.
  struct Link {
    uint32_t ancestor;
    uint32_t best;       // The vertex with the lowest semidominator on the way up to `ancestor`.
    uint32_t best_semi;  // That semidominator.
  };

  bool Retains(uint32_t object, uint32_t edge) const {
    const EdgeType type = graph_.edge_type[edge];
    if (type == EdgeType::kWeak || type == EdgeType::kFromWeakMapTable) return false;
    if (object == HeapGraph::kRoot) return true;
    // A debugger's or the engine's reference must not take an object from its owner in the program.
    return type != EdgeType::kShortcut &&
           (is_of_program_[object] || !is_of_program_[graph_.edge_target[edge]]);
  }

  template <typename Visit>
  void ForEachRetainingEdge(const Visit& visit) const {
    for (uint32_t object = 0; object < graph_.size(); ++object) {
      for (uint32_t edge = graph_.first_edge[object]; edge < graph_.first_edge[object + 1];
           ++edge) {
        if (graph_.edge_target[edge] != object && Retains(object, edge))
          visit(object, graph_.edge_target[edge]);
      }
    }
  }

  void AddVertex(uint32_t object, uint32_t parent) {
    vertex_of_[object] = static_cast<uint32_t>(object_of_.size());
    object_of_.push_back(object);
    links_.push_back({parent, kNone, parent});
  }

  // The next edge of each vertex on the way down waits in its link.
  void Search(uint32_t start) {
    AddVertex(start, 0);
    uint32_t object = start;
    for (uint32_t edge = graph_.first_edge[start];;) {
      if (edge == graph_.first_edge[object + 1]) {
        if (object == start) return;
        const uint32_t parent = links_[vertex_of_[object]].ancestor;
        object = object_of_[parent];
        edge = std::exchange(links_[parent].best, kNone);
      } else if (const uint32_t target = graph_.edge_target[edge];
                 vertex_of_[target] == kNone && Retains(object, edge)) {
        AddVertex(target, vertex_of_[object]);
        links_[vertex_of_[object]].best = edge + 1;
        object = target;
        edge = graph_.first_edge[object];
      } else {
        ++edge;
      }
    }
  }

  void NumberVertices() {
    object_of_.reserve(graph_.size());
    links_.reserve(graph_.size());
    Search(HeapGraph::kRoot);
    if (object_of_.size() == graph_.size()) return;
    // An object with only weak references is a root of its own. Cycles of the rest are taken apart.
    std::vector<bool> is_retained(graph_.size());
    ForEachRetainingEdge([&](uint32_t /*object*/, uint32_t target) { is_retained[target] = true; });
    for (uint32_t object = 0; object < graph_.size(); ++object) {
      if (vertex_of_[object] == kNone && !is_retained[object]) Search(object);
    }
    for (uint32_t object = 0; object < graph_.size(); ++object) {
      if (vertex_of_[object] == kNone) AddVertex(object, 0);
    }
  }

  // Of the predecessors that come before a vertex only the first matters, and most edges are such.
  void ListPredecessors() {
    first_predecessor_.resize(graph_.size() + size_t{2});
    ForEachRetainingEdge([&](uint32_t object, uint32_t target) {
      const uint32_t from = vertex_of_[object];
      const uint32_t to = vertex_of_[target];
      links_[to].best_semi = std::min(links_[to].best_semi, from);
      if (from > to) ++first_predecessor_[to + 2];
    });
    std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(),
                     first_predecessor_.begin());
    later_predecessors_.resize(first_predecessor_.back());
    ForEachRetainingEdge([&](uint32_t object, uint32_t target) {
      const uint32_t from = vertex_of_[object];
      const uint32_t to = vertex_of_[target];
      if (from > to) later_predecessors_[first_predecessor_[to + 1]++] = from;
    });
    vertex_of_ = Column<uint32_t>();
  }

  // The vertices after `current` are in the forest.
  const Link& Evaluate(uint32_t vertex, uint32_t current) {
    for (uint32_t step = vertex; links_[step].ancestor > current; step = links_[step].ancestor)
      way_up_.push_back(step);
    for (; !way_up_.empty(); way_up_.pop_back()) {
      Link& link = links_[way_up_.back()];
      const Link& above = links_[link.ancestor];
      link = above.best_semi < link.best_semi ? above
                                              : Link{above.ancestor, link.best, link.best_semi};
    }
    return links_[vertex];
  }

  Column<uint32_t> FindDominators() {
    const uint32_t count = graph_.size();
    // The vertices of one semidominator wait for it in a list, which is chained through this.
    Column<uint32_t> dominator(count);
    std::vector<bool> shares_dominator(count);  // With the vertex that `dominator` names.
    for (uint32_t vertex = count; vertex-- > 0;) {
      auto [parent, waiting, semi] = links_[vertex];
      while (waiting != kNone) {
        const Link& link = Evaluate(waiting, vertex);
        shares_dominator[waiting] = link.best_semi < vertex;
        waiting = std::exchange(dominator[waiting], link.best_semi < vertex ? link.best : vertex);
      }
      for (uint32_t entry = first_predecessor_[vertex];
           semi > 0 && entry < first_predecessor_[vertex + 1]; ++entry)
        semi = std::min(semi, Evaluate(later_predecessors_[entry], vertex).best_semi);
      links_[vertex] = {parent, vertex, semi};
      dominator[vertex] = semi == parent ? semi : std::exchange(links_[semi].best, vertex);
    }
    for (uint32_t vertex = 1; vertex < count; ++vertex) {
      if (shares_dominator[vertex]) dominator[vertex] = dominator[dominator[vertex]];
    }
    links_ = Column<Link>();
    first_predecessor_ = Column<uint32_t>();
    later_predecessors_ = Column<uint32_t>();
    return dominator;
  }

  // A vertex's dominator comes before it.
  DominatorTree TreeOf(const Column<uint32_t>& dominator) const {
    const uint32_t count = graph_.size();
    DominatorTree tree = {.preorder = Column<uint32_t>(count),
                          .dominator = Column<uint32_t>(count),
                          .subtree_size = Column<uint32_t>(count, 1),
                          .retained_bytes = graph_.self_bytes};
    for (uint32_t vertex = count - 1; vertex > 0; --vertex) {
      const uint32_t object = object_of_[vertex];
      const uint32_t owner = tree.dominator[object] = object_of_[dominator[vertex]];
      tree.subtree_size[owner] += tree.subtree_size[object];
      tree.retained_bytes[owner] += tree.retained_bytes[object];
    }
    Column<uint32_t> next_position(count, 1);
    for (uint32_t vertex = 1; vertex < count; ++vertex) {
      const uint32_t position = next_position[dominator[vertex]];
      next_position[dominator[vertex]] += tree.subtree_size[object_of_[vertex]];
      next_position[vertex] = position + 1;
      tree.preorder[position] = object_of_[vertex];
    }
    return tree;
  }

  const HeapGraph& graph_;
  const Column<uint8_t> is_of_program_;
  Column<uint32_t> vertex_of_;
  Column<uint32_t> object_of_;
  Column<uint32_t> first_predecessor_;
  Column<uint32_t> later_predecessors_;
  Column<Link> links_;
  Column<uint32_t> way_up_;
};

}  // namespace

DominatorTree BuildDominatorTree(const HeapGraph& graph) {
  return DominatorFinder(graph).Find();
}

}  // namespace tracelode
