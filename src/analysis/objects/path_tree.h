#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "analysis/objects/dominator_tree.h"
#include "analysis/objects/object_kinds.h"
#include "base/containers/table.h"

// Paths from the root to every object, merged where they read the same.
namespace tracelode {

using StepIndex = Index<struct StepTag>;

// How one object holds the next, in the user's words.
enum class Holding : uint8_t {
  kInternal,
  kVariable,
  kProperty,
  kElement,
  kListener,
  kWeakMapValue
};

std::string_view NameOf(Holding holding);

struct PathStep {
  StepIndex parent;  // An earlier step. The root has none.
  Holding holding = Holding::kInternal;
  uint32_t name = 0;  // Of the variable, property or event.
  KindIndex kind;     // None stands for all that only weak references reach.

  auto Key() const { return std::tie(parent, holding, name, kind); }
  bool operator==(const PathStep&) const = default;
};

// The engine's internal objects make no step, and count at their owner's. So do the nodes of a
// detached DOM tree, and each further round of a recursive structure.
struct PathTree {
  static constexpr StepIndex kRoot{0};

  Table<StepIndex, PathStep> steps;
  Column<StepIndex> of_object;
};

// They start at the program's own roots if they can, and avoid compiled code.
PathTree FindShortestPaths(const HeapGraph& graph, const ObjectKinds& kinds);

// Each object's path is that of its dominators.
PathTree FindDominatorPaths(const HeapGraph& graph, const ObjectKinds& kinds,
                            const DominatorTree& tree);

// "property cache: Map", "resize listener: closure onResize"
std::string DescribeStep(const PathStep& step, const HeapGraph& graph, const ObjectKinds& kinds);

}  // namespace tracelode
