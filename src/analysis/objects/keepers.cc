#include "analysis/objects/keepers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/glob.h"

namespace tracelode {
namespace {

using StepAmounts = Table<StepIndex, ObjectAmount>;

class KeeperList {
 public:
  KeeperList(const HeapAnalysis& heap, StepAmounts own, const ObjectWeight& weight_of)
      : steps_(heap.paths.steps), totals_(std::move(own)), counts_(steps_.size()) {
    for (size_t number = steps_.size() - 1; number > 0; --number)
      totals_[steps_[StepIndex(number)].parent] += totals_[StepIndex(number)];
    Table<StepIndex, int64_t> weighed_counts(steps_.size());
    for (uint32_t object = 0; object < heap.graph.size(); ++object) {
      const StepIndex step = heap.paths.of_object[object];
      const PathStep& known = steps_[step];
      if (known.kind.valid() && known.kind != heap.kinds.of_object[object]) continue;
      ++counts_[step];
      if (weight_of(object) > 0) ++weighed_counts[step];
    }
    for (const StepIndex step : steps_.indexes()) {
      if (weighed_counts[step] > 0) counts_[step] = weighed_counts[step];
    }
  }

  const ObjectAmount& TotalFrom(StepIndex step) const { return totals_[step]; }
  int64_t CountAt(StepIndex step) const { return counts_[step]; }

  void Add(StepIndex end, StepIndex start, ObjectAmount kept) {
    Keeper& keeper = keepers_.emplace_back(Keeper{.start = start, .kept = kept});
    for (StepIndex step = end; step != PathTree::kRoot; step = steps_[step].parent)
      keeper.path.push_back({step, counts_[step], totals_[step].bytes});
    std::reverse(keeper.path.begin(), keeper.path.end());
  }

  std::vector<Keeper> TakeRanked() {
    SortBy(keepers_, [](const Keeper& keeper) { return -keeper.kept.bytes; });
    return std::move(keepers_);
  }

 private:
  const Table<StepIndex, PathStep>& steps_;
  StepAmounts totals_;
  Table<StepIndex, int64_t> counts_;
  std::vector<Keeper> keepers_;
};

// A class's name wins over a function's, and a whole name over a glob.
Table<KindIndex, bool> KindsNamed(const ObjectKinds& known, std::string_view name) {
  using Test = std::function<bool(const ObjectKind&)>;
  const auto class_of = [&](const ObjectKind& kind) -> const std::string& {
    return known.classes[kind.object_class].name;
  };
  for (const Test& test :
       {Test([&](const ObjectKind& kind) { return class_of(kind) == name; }),
        Test([&](const ObjectKind& kind) { return kind.name == name; }),
        Test([&](const ObjectKind& kind) { return MatchesGlob(class_of(kind), name); })}) {
    if (std::none_of(known.kinds.begin(), known.kinds.end(), test)) continue;
    Table<KindIndex, bool> matches;
    for (const ObjectKind& kind : known.kinds) matches.Add(test(kind));
    return matches;
  }
  throw Error(fmt::format(
      "the snapshot has no class or function '{}'; 'tracelode objects' lists its classes", name));
}

}  // namespace

std::vector<Keeper> FindMainKeepers(const HeapAnalysis& heap, const ObjectWeight& weight_of) {
  constexpr int64_t kNotableShare = 30;  // One in so many.
  constexpr int64_t kMany = 3;
  const Table<StepIndex, PathStep>& steps = heap.paths.steps;
  StepAmounts own(steps.size());
  for (uint32_t object = 0; object < heap.graph.size(); ++object) {
    if (const uint64_t bytes = weight_of(object); bytes > 0)
      own[heap.paths.of_object[object]].AddObject(bytes);
  }
  KeeperList list(heap, std::move(own), weight_of);
  const auto is_notable = [&](StepIndex step) {
    return step != PathTree::kRoot &&
           list.TotalFrom(step).bytes > list.TotalFrom(PathTree::kRoot).bytes / kNotableShare;
  };
  Table<StepIndex, uint32_t> notable_branches(steps.size());
  Table<StepIndex, StepIndex> heaviest_branch(steps.size());
  for (const StepIndex step : steps.indexes()) {
    if (!is_notable(step)) continue;
    ++notable_branches[steps[step].parent];
    StepIndex& heaviest = heaviest_branch[steps[step].parent];
    if (!heaviest.valid() || list.TotalFrom(heaviest).bytes < list.TotalFrom(step).bytes)
      heaviest = step;
  }
  for (const StepIndex end : steps.indexes()) {
    if (!is_notable(end) || notable_branches[end] > 0) continue;
    // It counts from where its objects become many. If those have several large fields, the path of
    // the largest stands for them all, or a large leak would rank as several small ones.
    StepIndex counted_from = end;
    StepIndex own_from = end;
    bool has_forked = false;
    for (StepIndex step = end;
         steps[step].parent != PathTree::kRoot && heaviest_branch[steps[step].parent] == step;) {
      step = steps[step].parent;
      has_forked |= notable_branches[step] > 1;
      if (list.CountAt(step) < kMany) continue;
      counted_from = step;
      if (!has_forked) own_from = step;
    }
    list.Add(end, own_from, list.TotalFrom(counted_from));
  }
  return list.TakeRanked();
}

std::vector<Keeper> FindRetainers(const HeapAnalysis& heap, std::string_view name,
                                  const ObjectWeight& weight_of) {
  const Table<KindIndex, bool> is_wanted = KindsNamed(heap.kinds, name);
  StepAmounts own(heap.paths.steps.size());
  uint32_t counted_until = 0;
  for (uint32_t position = 0; position < heap.graph.size(); ++position) {
    const uint32_t object = heap.dominators.preorder[position];
    if (!is_wanted[heap.kinds.of_object[object]] || weight_of(object) == 0) continue;
    const bool is_outermost = position >= counted_until;
    if (is_outermost) counted_until = position + heap.dominators.subtree_size[object];
    own[heap.paths.of_object[object]].AddObject(
        is_outermost ? heap.dominators.retained_bytes[object] : 0);
  }
  KeeperList list(heap, own, weight_of);
  for (const StepIndex step : own.indexes()) {
    if (own[step].count > 0) list.Add(step, step, own[step]);
  }
  return list.TakeRanked();
}

}  // namespace tracelode
