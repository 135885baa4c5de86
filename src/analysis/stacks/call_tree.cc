#include "analysis/stacks/call_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/containers/hash.h"
#include "base/containers/prefetch.h"
#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/glob.h"

namespace tracelode {
namespace {

// The functions of one path that are not yet in the tree.
struct PathRest {
  const FunctionIndex* next = nullptr;
  uint32_t length = 0;
  uint32_t branch = 0;  // Only while its node is split.
  Weight weight;
};

// Grows a tree by splitting sets of paths at their next function. Pruned branches are never built,
// so the cost follows what is shown.
class TreeBuilder {
 public:
  TreeBuilder(const Functions& functions, const TreeShape& shape, Weight total)
      : shape_(shape),
        step_(shape.direction == TreeDirection::kDown ? 1 : -1),
        threshold_(shape.min_share * static_cast<double>(total.value)),
        branch_of_(functions.size(), kNoBranch) {}

  CallTree Build(const Trace& trace, std::span<const WeightedPath> paths) {
    rests_.reserve(paths.size());
    std::vector<Branch> processes(shape_.starts_with_processes ? trace.processes.size() : 0);
    for (const WeightedPath& path : paths) {
      const auto length = static_cast<uint32_t>(path.functions.size());
      const size_t first = step_ > 0 || length == 0 ? 0 : length - 1;
      rests_.push_back({path.functions.data() + first, length, kNoBranch, path.weight});
      if (!shape_.starts_with_processes) continue;
      const ProcessIndex process = trace.threads[path.thread].process;
      processes[process.value()].node.process = process;
      Join(rests_.back(), process.value(), processes);
    }
    if (shape_.starts_with_processes) {
      Schedule(rests_, processes, 0);
    } else {
      Split(rests_, 0);
    }

    while (!pending_.empty()) {
      const Branch branch = pending_.back();
      pending_.pop_back();
      tree_.nodes.push_back(branch.node);
      if (branch.paths.empty()) continue;
      AddSharedCalls(branch.paths);
      tree_.nodes.back().self = Split(branch.paths, tree_.nodes.back().depth + 1);
    }
    return std::move(tree_);
  }

 private:
  static constexpr uint32_t kNoBranch = UINT32_MAX;

  struct Branch {
    CallTreeNode node;
    size_t path_count = 0;
    std::span<PathRest> paths;
  };

  static void Join(PathRest& path, uint32_t index, std::vector<Branch>& branches) {
    path.branch = index;
    branches[index].node.total += path.weight;
    ++branches[index].path_count;
  }

  void Skip(PathRest& path, uint32_t count) const {
    path.length -= count;
    if (path.length > 0) path.next += step_ * count;
  }

  // Most nodes are only children. Finding a run of them reads each path once, not once a node.
  void AddSharedCalls(std::span<PathRest> paths) {
    const PathRest first = paths.front();
    CallTreeNode node = {.depth = tree_.nodes.back().depth,
                         .is_last_child = true,
                         .total = tree_.nodes.back().total};
    auto shared =
        static_cast<uint32_t>(std::min<size_t>(first.length, shape_.max_depth - node.depth - 1));
    for (size_t i = 1; i < paths.size() && shared > 0; ++i) {
      if (i + kPrefetchDistance < paths.size()) PrefetchMemory(paths[i + kPrefetchDistance].next);
      const uint32_t limit = std::min(shared, paths[i].length);
      shared = 0;
      while (shared < limit && paths[i].next[step_ * shared] == first.next[step_ * shared])
        ++shared;
    }
    if (shared == 0) return;
    for (PathRest& path : paths) Skip(path, shared);
    for (uint32_t call = 0; call < shared; ++call) {
      node.function = first.next[step_ * call];
      ++node.depth;
      tree_.nodes.push_back(node);
    }
  }

  // Schedules a child for each next function, and returns the weight of the paths that have none.
  Weight Split(std::span<PathRest> paths, size_t depth) {
    Weight ended;
    branches_.clear();
    for (size_t i = 0; i < paths.size(); ++i) {
      if (i + kPrefetchDistance < paths.size()) PrefetchMemory(paths[i + kPrefetchDistance].next);
      PathRest& path = paths[i];
      if (path.length == 0) {
        ended += path.weight;
        path.branch = kNoBranch;
        continue;
      }
      uint32_t& branch = branch_of_[*path.next];
      if (branch == kNoBranch) {
        branch = static_cast<uint32_t>(branches_.size());
        branches_.push_back({{.function = *path.next}});
      }
      Join(path, branch, branches_);
      Skip(path, 1);
    }
    for (const Branch& branch : branches_) branch_of_[branch.node.function] = kNoBranch;
    Schedule(paths, branches_, depth);
    return ended;
  }

  bool IsHeavyEnough(const CallTreeNode& node) const {
    return static_cast<double>(node.total.value) >= threshold_;
  }

  // Sorts the paths of the branches that are shown into those, in place.
  void Schedule(std::span<PathRest> paths, std::vector<Branch>& branches, size_t depth) {
    CallTreeNode pruned;
    std::vector<Branch> shown;
    size_t placed = 0;
    for (Branch& branch : branches) {
      if (branch.path_count == 0) continue;
      if (IsHeavyEnough(branch.node) && depth < shape_.max_depth) {
        branch.paths = paths.subspan(placed, branch.path_count);
        placed += branch.path_count;
        shown.push_back(branch);
      } else {
        ++pruned.pruned_siblings;
        pruned.total += branch.node.total;
      }
    }
    if (placed > 0) Distribute(paths, branches);

    SortBy(shown, [](const Branch& branch) {
      return std::pair(-branch.node.total.value, branch.node.function);
    });
    if (pruned.pruned_siblings > 0) {
      tree_.is_pruned = true;
      if (shape_.marks_all_pruned || IsHeavyEnough(pruned)) shown.push_back({pruned});
    }
    if (shown.empty()) return;
    shown.back().node.is_last_child = true;
    for (Branch& branch : shown) branch.node.depth = depth;
    pending_.insert(pending_.end(), shown.rbegin(), shown.rend());
  }

  void Distribute(std::span<PathRest> paths, std::vector<Branch>& branches) {
    moving_.clear();
    for (const PathRest& path : paths) {
      if (path.branch != kNoBranch && !branches[path.branch].paths.empty()) moving_.push_back(path);
    }
    for (const PathRest& path : moving_) {
      std::span<PathRest>& room = branches[path.branch].paths;
      room.front() = path;
      room = room.subspan(1);
    }
  }

  TreeShape shape_;
  ptrdiff_t step_;
  double threshold_;
  Table<FunctionIndex, uint32_t> branch_of_;
  Column<PathRest> rests_;
  Column<PathRest> moving_;
  std::vector<Branch> branches_;
  std::vector<Branch> pending_;  // The next to be shown is last.
  CallTree tree_;
};

}  // namespace

HashSet<FunctionIndex> FindFunctions(const WeightedPaths& paths, const Functions& functions,
                                     std::string_view pattern) {
  Table<FunctionIndex, bool> is_used(functions.size());
  for (const WeightedPath& path : paths) {
    for (const FunctionIndex function : path.functions) is_used[function] = true;
  }

  HashSet<FunctionIndex> exact;
  HashSet<FunctionIndex> by_glob;
  HashSet<FunctionIndex> by_part;
  for (const FunctionIndex function : is_used.indexes()) {
    if (!is_used[function]) continue;
    const FunctionInfo info = functions.Describe(function);
    // Nobody types a C++ function's parameters.
    const auto is_exact = [&](std::string_view text) {
      return text.starts_with(pattern) &&
             (text.size() == pattern.size() || text[pattern.size()] == '(');
    };
    if (is_exact(info.label) || is_exact(info.name)) {
      exact.insert(function);
    } else if (MatchesGlob(info.label, pattern) || MatchesGlob(info.name, pattern)) {
      by_glob.insert(function);
    } else if (info.label.find(pattern) != std::string::npos) {
      by_part.insert(function);
    }
  }
  if (!exact.empty()) return exact;
  if (!by_glob.empty()) return by_glob;
  if (!by_part.empty()) return by_part;
  throw Error(fmt::format("no function in the selection matches '{}'", pattern));
}

CallTree BuildCallTree(const Trace& trace, const Functions& functions,
                       std::span<const WeightedPath> paths, const TreeShape& shape) {
  return TreeBuilder(functions, shape, SumOf(paths)).Build(trace, paths);
}

CallTree BuildTopDownTree(const Trace& trace, const Profile& profile, const Functions& functions,
                          double min_share, ShownFrames shown) {
  StackPaths paths(trace, functions, shown);
  return BuildCallTree(trace, functions, paths.Of(profile),
                       {.starts_with_processes = true, .min_share = min_share});
}

CallTree BuildInvertedTree(const Trace& trace, const Profile& profile, const Functions& functions,
                           double min_share, ShownFrames shown) {
  StackPaths paths(trace, functions, shown);
  return BuildCallTree(trace, functions, paths.Of(profile),
                       {.direction = TreeDirection::kUp, .min_share = min_share});
}

CallTree BuildCallerTree(const Trace& trace, const Profile& profile, const Functions& functions,
                         std::string_view pattern, double min_share, ShownFrames shown) {
  if (profile.stacks.empty()) return {};
  Table<FunctionIndex, bool> wanted(functions.size());
  StackPaths speller(trace, functions, shown);
  const WeightedPaths paths = speller.Of(profile);
  for (const FunctionIndex function : FindFunctions(paths, functions, pattern)) {
    wanted[function] = true;
  }
  return BuildCallTree(trace, functions, PathsToCallsOf(paths, wanted),
                       {.direction = TreeDirection::kUp, .min_share = min_share});
}

}  // namespace tracelode
