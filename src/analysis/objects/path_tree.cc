#include "analysis/objects/path_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/containers/hash.h"
#include "base/text/text.h"
#include "trace/engines/graph_texts.h"

namespace tracelode {
namespace {

using Role = ObjectKind::Role;

constexpr uint32_t kNoEdge = UINT32_MAX;

bool ReadTheSame(const PathStep& a, const PathStep& b) {
  return a.holding == b.holding && a.name == b.name && a.kind == b.kind;
}

bool IsNameOfListLink(std::string_view property) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({"next", "prev", "previous", "head", "tail"});
  const std::string name = AsciiLower(property);
  return std::any_of(kEndings.begin(), kEndings.end(),
                     [&](std::string_view ending) { return name.ends_with(ending); });
}

class PathBuilder {
 public:
  PathBuilder(const HeapGraph& graph, const ObjectKinds& kinds) : graph_(graph), kinds_(kinds) {
    paths_.of_object.resize(graph.size());
    paths_.of_object[HeapGraph::kRoot] = paths_.steps.Add({.kind = kinds.of_object.front()});
  }

  bool HasPath(uint32_t object) const { return paths_.of_object[object].valid(); }

  // `owner` has a path already. `edge` leads from it to `object`, unless there is none.
  void Add(uint32_t owner, uint32_t edge, uint32_t object) {
    PathStep step = {.parent = paths_.of_object[owner], .kind = kinds_.of_object[object]};
    if (edge != kNoEdge) SetHolding(owner, edge, step);
    const bool is_named = step.holding == Holding::kVariable || step.holding == Holding::kProperty;
    paths_.of_object[object] =
        kinds_.kinds[step.kind].role == Role::kInternal && !is_named ? step.parent : Intern(step);
  }

  PathTree Finish() {
    for (StepIndex& step : paths_.of_object) {
      if (!step.valid()) step = Intern({.parent = PathTree::kRoot});
    }
    return std::move(paths_);
  }

 private:
  void SetHolding(uint32_t owner, uint32_t edge, PathStep& step) const {
    const EdgeType type = graph_.edge_type[edge];
    if (type == EdgeType::kVariable) step.holding = Holding::kVariable;
    if (type == EdgeType::kProperty) step.holding = Holding::kProperty;
    if (type == EdgeType::kListener) step.holding = Holding::kListener;
    if (step.holding != Holding::kInternal && !IsDictionary(graph_, owner))
      step.name = graph_.edge_label[edge];
    if (type == EdgeType::kFromWeakMapKey) step.holding = Holding::kWeakMapValue;
    // A native object's edges are numbered too, but it has no elements.
    if (type == EdgeType::kElement && graph_.type[owner] == ObjectType::kObject)
      step.holding = Holding::kElement;
  }

  StepIndex Intern(const PathStep& step) {
    if (const auto known = merged_.find(step); known != merged_.end()) return known->second;
    const StepIndex index = Merge(step);
    return merged_[step] = index;
  }

  Role RoleOf(const PathStep& step) const {
    return step.kind.valid() ? kinds_.kinds[step.kind].role : Role::kOrdinary;
  }

  bool IsListLink(const PathStep& step) const {
    return step.holding == Holding::kProperty && IsNameOfListLink(graph_.names[step.name]);
  }

  // For a step that is new.
  StepIndex Merge(PathStep step) {
    constexpr size_t kLongestPath = 64;
    const PathStep owner = paths_.steps[step.parent];
    if (!owner.parent.valid()) return paths_.steps.Add(step);
    // DOM nodes reach each other through their siblings, which says nothing.
    if (step.holding == Holding::kInternal && RoleOf(step) == RoleOf(owner)) {
      if (RoleOf(step) == Role::kDetached) return step.parent;
      if (RoleOf(step) == Role::kDomNode)
        return Intern({.parent = owner.parent, .kind = step.kind});
    }
    // Node's EventEmitter has its listeners in this property, by their type.
    if (step.holding == Holding::kProperty && owner.holding == Holding::kProperty &&
        graph_.names[owner.name] == "_events" && graph_.names[step.name] != "__proto__")
      return Intern({owner.parent, Holding::kListener, step.name, step.kind});
    if (ReadTheSame(step, owner)) return step.parent;
    // A doubly linked list is reached from both ends, and is still one.
    if (IsListLink(step) && IsListLink(owner) && owner.kind == step.kind) return step.parent;
    size_t length = 0;
    for (StepIndex above = step.parent; above != PathTree::kRoot; ++length) {
      const PathStep& earlier = paths_.steps[above];
      if (ReadTheSame(step, earlier) && ReadTheSame(owner, paths_.steps[earlier.parent]))
        return above;
      above = earlier.parent;
    }
    if (length >= kLongestPath) return step.parent;
    if (!IsListLink(step)) return paths_.steps.Add(step);
    StepIndex& list = lists_[{step.parent, step.kind}];
    if (!list.valid()) list = paths_.steps.Add(step);
    return list;
  }

  const HeapGraph& graph_;
  const ObjectKinds& kinds_;
  PathTree paths_;
  HashMap<PathStep, StepIndex> merged_;
  HashMap<std::pair<StepIndex, KindIndex>, StepIndex> lists_;  // By their owner.
};

// A breadth-first search in rounds, each of which admits edges that explain less.
class ShortestPathSearch {
 public:
  ShortestPathSearch(const HeapGraph& graph, const ObjectKinds& kinds)
      : graph_(graph), kinds_(kinds), builder_(graph, kinds) {
    queue_.reserve(graph.size());
  }

  PathTree Run() {
    for (uint32_t edge = 0; edge < graph_.first_edge[1]; ++edge) {
      if (graph_.edge_type[edge] == EdgeType::kShortcut) Reach(HeapGraph::kRoot, edge);
    }
    for (uint32_t object = 0; object < graph_.size(); ++object) {
      if (kinds_.KindOf(object).role != Role::kGlobal || builder_.HasPath(object)) continue;
      builder_.Add(HeapGraph::kRoot, kNoEdge, object);
      queue_.push_back(object);
    }
    Spread(/*enters_code=*/false);
    queue_.push_back(HeapGraph::kRoot);
    Spread(/*enters_code=*/false);
    for (const auto& [owner, edge] : edges_into_code_) Reach(owner, edge);
    Spread(/*enters_code=*/true);
    return builder_.Finish();
  }

 private:
  void Reach(uint32_t owner, uint32_t edge) {
    const uint32_t target = graph_.edge_target[edge];
    if (builder_.HasPath(target)) return;
    builder_.Add(owner, edge, target);
    queue_.push_back(target);
  }

  void Spread(bool enters_code) {
    std::vector<bool> is_put_off(graph_.size());
    for (; done_ < queue_.size(); ++done_) {
      const uint32_t owner = queue_[done_];
      for (uint32_t edge = graph_.first_edge[owner]; edge < graph_.first_edge[owner + 1]; ++edge) {
        const uint32_t target = graph_.edge_target[edge];
        if (graph_.edge_type[edge] == EdgeType::kWeak ||
            graph_.edge_type[edge] == EdgeType::kFromWeakMapTable)
          continue;
        const ObjectType type = graph_.type[target];
        if (enters_code || (type != ObjectType::kCode && type != ObjectType::kShape)) {
          Reach(owner, edge);
        } else if (!is_put_off[target]) {
          is_put_off[target] = true;
          edges_into_code_.emplace_back(owner, edge);
        }
      }
    }
  }

  const HeapGraph& graph_;
  const ObjectKinds& kinds_;
  PathBuilder builder_;
  Column<uint32_t> queue_;
  size_t done_ = 0;
  Column<std::pair<uint32_t, uint32_t>> edges_into_code_;
};

}  // namespace

std::string_view NameOf(Holding holding) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"internal", "variable", "property", "element", "listener", "WeakMap value"});
  return kNames[static_cast<size_t>(holding)];
}

PathTree FindShortestPaths(const HeapGraph& graph, const ObjectKinds& kinds) {
  return ShortestPathSearch(graph, kinds).Run();
}

PathTree FindDominatorPaths(const HeapGraph& graph, const ObjectKinds& kinds,
                            const DominatorTree& tree) {
  Column<uint32_t> edge_from_dominator(graph.size(), kNoEdge);
  for (uint32_t owner = 0; owner < graph.size(); ++owner) {
    for (uint32_t edge = graph.first_edge[owner]; edge < graph.first_edge[owner + 1]; ++edge) {
      const uint32_t target = graph.edge_target[edge];
      if (tree.dominator[target] == owner && graph.edge_type[edge] != EdgeType::kWeak)
        edge_from_dominator[target] = std::min(edge_from_dominator[target], edge);
    }
  }
  PathBuilder builder(graph, kinds);
  for (const uint32_t object : tree.preorder) {
    if (object != HeapGraph::kRoot)
      builder.Add(tree.dominator[object], edge_from_dominator[object], object);
  }
  return builder.Finish();
}

std::string DescribeStep(const PathStep& step, const HeapGraph& graph, const ObjectKinds& kinds) {
  if (!step.kind.valid()) return "(held only weakly)";
  const ObjectKind& kind = kinds.kinds[step.kind];
  std::string object = (kind.role == Role::kClosure ? "closure " : "") + kind.name;
  const std::string_view name = graph.names[step.name];
  if (step.holding == Holding::kInternal) return object;
  if (name.empty()) return fmt::format("{}: {}", NameOf(step.holding), object);
  if (step.holding == Holding::kListener) {
    return fmt::format("{} listener{}: {}", name, kind.name == "Array" ? "s" : "", object);
  }
  return fmt::format("{} {}: {}", NameOf(step.holding), name, object);
}

}  // namespace tracelode
