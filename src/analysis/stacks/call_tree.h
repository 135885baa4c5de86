#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/metrics/profile.h"
#include "analysis/stacks/functions.h"
#include "analysis/stacks/stack_paths.h"

namespace tracelode {

struct CallTreeNode {
  // A node is a function, a process, or neither: then it stands for siblings that were too light.
  FunctionIndex function;
  ProcessIndex process;
  size_t pruned_siblings = 0;

  size_t depth = 0;
  bool is_last_child = false;
  Weight total;
  Weight self;  // Of the paths that end here.
};

struct CallTree {
  // In the order in which they are shown: each is followed by its descendants, heaviest first.
  // Stacks can be too deep for recursion, and a list needs none.
  std::vector<CallTreeNode> nodes;
  bool is_pruned = false;
};

enum class TreeDirection { kDown, kUp };

struct TreeShape {
  TreeDirection direction = TreeDirection::kDown;
  bool starts_with_processes = false;
  double min_share = 0;
  size_t max_depth = SIZE_MAX;
  // A node then stands for all that is left out, however light, so that a reader can ask for it.
  bool marks_all_pruned = false;
};

CallTree BuildCallTree(const Trace& trace, const Functions& functions,
                       std::span<const WeightedPath> paths, const TreeShape& shape);

// All three leave out branches lighter than `min_share` of the tree's weight. Where siblings
// that are left out weigh that much together, one node stands for them.

// Processes, then callers before callees.
CallTree BuildTopDownTree(const Trace& trace, const Profile& profile, const Functions& functions,
                          double min_share, ShownFrames shown = ShownFrames::kAll);

// Innermost functions, then their callers.
CallTree BuildInvertedTree(const Trace& trace, const Profile& profile, const Functions& functions,
                           double min_share, ShownFrames shown = ShownFrames::kAll);

// The functions of the paths that have `pattern` as their name or label, or else match it as a
// glob, or else contain it. Throws an Error if there is none.
HashSet<FunctionIndex> FindFunctions(const WeightedPaths& paths, const Functions& functions,
                                     std::string_view pattern);

// The functions that `pattern` names, then the callers of their innermost call in each stack.
// Throws an Error if none is in the profile.
CallTree BuildCallerTree(const Trace& trace, const Profile& profile, const Functions& functions,
                         std::string_view pattern, double min_share,
                         ShownFrames shown = ShownFrames::kAll);

}  // namespace tracelode
