#include "analysis/stacks/flat_profile.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "analysis/stacks/inclusive_sums.h"
#include "base/containers/hash.h"

namespace tracelode {
namespace {

FunctionIndex InnermostOf(const Functions& functions, const WeightedStack& entry) {
  return functions.Innermost(entry.stack);
}

FunctionIndex InnermostOf(const Functions& /*functions*/, const WeightedPath& entry) {
  return entry.functions.back();
}

// A list of the heaviest by self needs the totals only of functions that have at least this much.
int64_t LeastListedSelf(const Table<FunctionIndex, Weight>& selves, size_t limit) {
  if (limit == 0 || limit >= selves.size()) return INT64_MIN;
  std::vector<int64_t> values;
  values.reserve(selves.size());
  for (const Weight& self : selves) values.push_back(self.value);
  const auto last = values.begin() + static_cast<ptrdiff_t>(limit - 1);
  std::nth_element(values.begin(), last, values.end(), std::greater());
  return *last;
}

struct Candidate {
  std::pair<int64_t, int64_t> rank;
  FunctionIndex function;
};

// Keeps the `limit` heaviest. Among equals, those that appeared first in the trace.
void KeepHeaviest(std::vector<Candidate>& candidates, size_t limit) {
  if (candidates.size() <= limit) return;
  std::nth_element(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(limit),
                   candidates.end(), [](const Candidate& a, const Candidate& b) {
                     return a.rank != b.rank ? a.rank > b.rank : a.function < b.function;
                   });
  candidates.resize(limit);
}

std::pair<int64_t, int64_t> Rank(FlatOrder order, Weight self, Weight total) {
  return order == FlatOrder::kBySelf ? std::pair(self.value, total.value)
                                     : std::pair(total.value, self.value);
}

template <typename Entry>
FlatProfile ListFunctions(const Trace& trace, std::span<const Entry> stacks,
                          const Functions& functions, FlatOrder order, size_t limit,
                          const Table<FunctionIndex, bool>* only) {
  Table<FunctionIndex, Weight> selves(functions.size());
  for (const Entry& entry : stacks) selves[InnermostOf(functions, entry)] += entry.weight;
  const int64_t least_self =
      order == FlatOrder::kBySelf && only == nullptr ? LeastListedSelf(selves, limit) : INT64_MIN;
  const InclusiveTable totals = SumInclusive(trace, stacks, functions, [&](FunctionIndex function) {
    return selves[function].value >= least_self;
  });

  std::vector<Candidate> candidates;
  std::map<CodeKind, int64_t> self_by_kind;
  for (const FunctionIndex function : totals.indexes()) {
    if (!totals[function].has_weight || (only != nullptr && !(*only)[function])) continue;
    candidates.push_back({Rank(order, selves[function], totals[function].weight), function});
    if (selves[function].value != 0)
      self_by_kind[functions.KindOf(function)] += selves[function].value;
  }
  FlatProfile flat = {.function_count = candidates.size(),
                      .self_by_kind = {self_by_kind.begin(), self_by_kind.end()}};
  std::stable_sort(flat.self_by_kind.begin(), flat.self_by_kind.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });

  KeepHeaviest(candidates, limit);
  HashMap<FunctionIndex, size_t> row_of;
  for (const Candidate& candidate : candidates) {
    const FunctionIndex function = candidate.function;
    row_of[function] = flat.rows.size();
    flat.rows.push_back(
        {function, functions.Describe(function), selves[function], totals[function].weight});
  }
  for (const Entry& entry : stacks) {
    const auto row = row_of.find(InnermostOf(functions, entry));
    if (row == row_of.end()) continue;
    // Where only scripts are shown, the frames under the innermost are not.
    StackIndex stack = entry.stack;
    const bool is_script = IsScript(functions.KindOf(row->first));
    while (is_script && stack.valid() && functions.Innermost(stack) != row->first)
      stack = trace.stacks.parent(stack);
    if (!stack.valid() || functions.Innermost(stack) != row->first) continue;
    const Tier tier = trace.frames[trace.stacks.last(stack)].tier();
    flat.rows[row->second].self_by_tier[static_cast<size_t>(tier)] += entry.weight.value;
  }

  std::sort(flat.rows.begin(), flat.rows.end(), [&](const FlatRow& a, const FlatRow& b) {
    const auto rank_a = Rank(order, a.self, a.total);
    const auto rank_b = Rank(order, b.self, b.total);
    return rank_a != rank_b ? rank_a > rank_b : a.function.label < b.function.label;
  });
  return flat;
}

}  // namespace

FlatProfile BuildFlatProfile(const Trace& trace, const Profile& profile, const Functions& functions,
                             FlatOrder order, size_t limit) {
  return ListFunctions<WeightedStack>(trace, profile.stacks, functions, order, limit, nullptr);
}

FlatProfile BuildFlatProfile(const Trace& trace, std::span<const WeightedPath> paths,
                             const Functions& functions, FlatOrder order, size_t limit,
                             const Table<FunctionIndex, bool>* only) {
  return ListFunctions(trace, paths, functions, order, limit, only);
}

}  // namespace tracelode
