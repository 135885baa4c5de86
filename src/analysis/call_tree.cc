#include "analysis/call_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace tracelode {
namespace {

// The functions of one stack that are not yet in the tree.
struct Path {
  std::span<const FunctionIndex> rest;
  Weight weight;
};

// Grows a tree by splitting sets of paths at their next function. Pruned branches are never built,
// so the cost follows what is shown.
class TreeBuilder {
 public:
  TreeBuilder(const Functions& functions, double min_share)
      : functions_(functions), min_share_(min_share) {}

  // Innermost first.
  std::span<FunctionIndex> FunctionsOf(StackIndex stack) {
    scratch_.clear();
    functions_.ForEachIn(stack, [&](FunctionIndex function) { scratch_.push_back(function); });
    return storage_.Copy(scratch_);
  }

  CallTree Build(std::vector<Path>& paths) {
    SetThreshold(Sum(paths));
    Split(paths, 0);
    return Drain();
  }

  CallTree BuildUnderProcesses(Table<ProcessIndex, std::vector<Path>>& paths, Weight total) {
    SetThreshold(total);
    std::vector<Branch> branches;
    for (const ProcessIndex process : paths.indexes()) {
      if (paths[process].empty()) continue;
      branches.push_back({{.process = process, .total = Sum(paths[process])}, paths[process]});
    }
    Schedule(branches, 0);
    return Drain();
  }

 private:
  struct Branch {
    CallTreeNode node;
    std::span<Path> paths;
  };

  static Weight Sum(std::span<const Path> paths) {
    Weight sum;
    for (const Path& path : paths) sum += path.weight;
    return sum;
  }

  void SetThreshold(Weight total) { threshold_ = min_share_ * static_cast<double>(total.value); }

  bool IsHeavyEnough(const CallTreeNode& node) const {
    return static_cast<double>(node.total.value) >= threshold_;
  }

  CallTree Drain() {
    while (!pending_.empty()) {
      Branch branch = pending_.back();
      pending_.pop_back();
      branch.node.self = Split(branch.paths, branch.node.depth + 1);
      tree_.nodes.push_back(branch.node);
    }
    return std::move(tree_);
  }

  // Schedules a child for each next function, and returns the weight of the paths that have none.
  Weight Split(std::span<Path> paths, size_t depth) {
    const auto ended = std::partition(paths.begin(), paths.end(),
                                      [](const Path& path) { return !path.rest.empty(); });
    std::sort(paths.begin(), ended,
              [](const Path& a, const Path& b) { return a.rest.front() < b.rest.front(); });

    std::vector<Branch> branches;
    for (auto first = paths.begin(); first != ended;) {
      const FunctionIndex function = first->rest.front();
      auto last = first;
      for (; last != ended && last->rest.front() == function; ++last) {
        last->rest = last->rest.subspan(1);
      }
      branches.push_back({{.function = function, .total = Sum({first, last})}, {first, last}});
      first = last;
    }
    Schedule(branches, depth);
    return Sum({ended, paths.end()});
  }

  void Schedule(std::vector<Branch>& branches, size_t depth) {
    CallTreeNode pruned;
    std::erase_if(branches, [&](const Branch& branch) {
      if (IsHeavyEnough(branch.node)) return false;
      ++pruned.pruned_siblings;
      pruned.total += branch.node.total;
      return true;
    });
    std::stable_sort(branches.begin(), branches.end(), [](const Branch& a, const Branch& b) {
      return a.node.total.value > b.node.total.value;
    });
    tree_.is_pruned |= pruned.pruned_siblings > 0;
    if (pruned.pruned_siblings > 0 && IsHeavyEnough(pruned)) branches.push_back({pruned, {}});
    if (branches.empty()) return;

    branches.back().node.is_last_child = true;
    for (Branch& branch : branches) branch.node.depth = depth;
    pending_.insert(pending_.end(), branches.rbegin(), branches.rend());
  }

  const Functions& functions_;
  double min_share_;
  double threshold_ = 0;
  CallTree tree_;
  Arena<FunctionIndex> storage_;
  std::vector<FunctionIndex> scratch_;
  std::vector<Branch> pending_;  // The next to be shown is last.
};

// The best kind of match that any function has: the whole name, a glob, or a part of the label.
HashSet<FunctionIndex> FindFunctions(const Profile& profile, const Functions& functions,
                                     std::string_view pattern) {
  Table<FunctionIndex, bool> is_used(functions.size());
  for (const WeightedStack& entry : profile.stacks) {
    functions.ForEachIn(entry.stack, [&](FunctionIndex function) { is_used[function] = true; });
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

}  // namespace

CallTree BuildTopDownTree(const Trace& trace, const Profile& profile, const Functions& functions,
                          double min_share) {
  TreeBuilder builder(functions, min_share);
  Table<ProcessIndex, std::vector<Path>> paths(trace.processes.size());
  for (const WeightedStack& entry : profile.stacks) {
    const std::span<FunctionIndex> path = builder.FunctionsOf(entry.stack);
    std::reverse(path.begin(), path.end());
    paths[trace.threads[entry.thread].process].push_back({path, entry.weight});
  }
  return builder.BuildUnderProcesses(paths, profile.total);
}

CallTree BuildInvertedTree(const Profile& profile, const Functions& functions, double min_share) {
  TreeBuilder builder(functions, min_share);
  std::vector<Path> paths;
  for (const WeightedStack& entry : profile.stacks) {
    paths.push_back({builder.FunctionsOf(entry.stack), entry.weight});
  }
  return builder.Build(paths);
}

CallTree BuildCallerTree(const Profile& profile, const Functions& functions,
                         std::string_view pattern, double min_share) {
  if (profile.stacks.empty()) return {};
  const HashSet<FunctionIndex> wanted = FindFunctions(profile, functions, pattern);
  TreeBuilder builder(functions, min_share);
  std::vector<Path> paths;
  for (const WeightedStack& entry : profile.stacks) {
    const std::span<FunctionIndex> path = builder.FunctionsOf(entry.stack);
    const auto call = std::find_if(path.begin(), path.end(), [&](FunctionIndex function) {
      return wanted.contains(function);
    });
    if (call != path.end()) paths.push_back({{call, path.end()}, entry.weight});
  }
  return builder.Build(paths);
}

}  // namespace tracelode
