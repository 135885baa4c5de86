#include "compare/tally.h"

#include <cmath>

#include "base/containers/search.h"

namespace tracelode {
namespace {

// Testing the thousands of lighter rows too would only hide the changes that matter.
constexpr double kLightestTestedShare = 0.002;
constexpr double kLightestNodeShare = 0.0005;

double SizeOf(const Change& change) {
  return std::abs(change.before.value) + std::abs(change.after.value);
}

void MarkFindings(Comparison& comparison, Change ComparedRow::*tested, bool ComparedRow::*mark) {
  const auto is_tested = [&](const Change& change) {
    return change.p_value && SizeOf(change) >= kLightestTestedShare * SizeOf(comparison.total);
  };
  std::vector<double> p_values;
  for (const ComparedRow& row : comparison.rows) {
    const Change& change = row.*tested;
    if (is_tested(change)) p_values.push_back(change.p_value.value_or(1));
  }
  const double highest = HighestAcceptedPValue(p_values);
  for (ComparedRow& row : comparison.rows) {
    const Change& change = row.*tested;
    row.*mark =
        change.p_value ? is_tested(change) && *change.p_value <= highest : change.amount() != 0;
  }
}

}  // namespace

Tally::Tally(const MatchTree& paths, size_t row_count)
    : paths_(paths),
      self_(row_count),
      total_(row_count),
      nodes_(paths.index_limit()),
      counted_in_(row_count) {}

void Tally::Add(MatchPath path, double weight) {
  ++path_count_;
  self_.Add(paths_.last(path), weight);
  for (; path.valid(); path = paths_.parent(path)) {
    nodes_.Add(path, weight);
    const MatchIndex row = paths_.last(path);
    if (std::exchange(counted_in_[row], path_count_) != path_count_) total_.Add(row, weight);
  }
}

void Tally::EndRun(Side side) {
  ++runs_[side];
  self_.EndRun(side);
  total_.EndRun(side);
  nodes_.EndRun(side);
}

std::array<Mean, 2> Tally::MeansOf(const std::array<Sums, 2>& sums) const {
  return {Mean::Of(sums[kBefore], runs_[kBefore]), Mean::Of(sums[kAfter], runs_[kAfter])};
}

Change Tally::ChangeOf(const std::array<Sums, 2>& sums, double grain) const {
  const auto [before, after] = MeansOf(sums);
  // A lone run is at least as uncertain as a count of its samples, however steady the others are.
  const double lone = before.runs == 1 ? before.value : after.runs == 1 ? after.value : 0;
  return Change::Between(before, after, grain * std::max(grain, lone));
}

double Tally::WeightOf(MatchPath path) const {
  const auto [before, after] = MeansOf(nodes_[path]);
  return before.value + after.value;
}

void Tally::Finish(const Table<MatchIndex, ComparedName>& names, double grain,
                   Comparison& comparison) const {
  std::vector<ComparedRow>& rows = comparison.rows;
  std::vector<MatchIndex> order;
  for (const MatchIndex index : names.indexes()) {
    rows.push_back({names[index], ChangeOf(self_[index], grain), ChangeOf(total_[index], grain)});
    order.push_back(index);
  }
  const bool is_by_self = comparison.order == FlatOrder::kBySelf;
  MarkFindings(comparison, is_by_self ? &ComparedRow::self : &ComparedRow::total,
               &ComparedRow::is_finding);
  MarkFindings(comparison, &ComparedRow::self, &ComparedRow::is_own_finding);
  SortBy(order, [&](MatchIndex index) {
    const ComparedRow& row = rows[index.value()];
    const double amount = comparison.RankedChangeOf(row).amount();
    return std::tuple(!row.is_finding, -std::abs(amount), -amount, std::string_view(row.label));
  });

  std::vector<ComparedRow> sorted;
  Table<MatchIndex, size_t> positions(order.size());
  for (const MatchIndex index : order) {
    positions[index] = sorted.size();
    sorted.push_back(std::move(rows[index.value()]));
  }
  rows = std::move(sorted);
  AddTree(positions, grain, comparison);
}

void Tally::AddTree(const Table<MatchIndex, size_t>& positions, double grain,
                    Comparison& comparison) const {
  const double lightest = kLightestNodeShare * SizeOf(comparison.total);
  HashMap<MatchPath, std::vector<MatchPath>> children;
  for (const MatchPath path : IndexRange<MatchPath>(paths_.index_limit())) {
    if (paths_.IsNode(path) && WeightOf(path) > lightest) {
      children[paths_.parent(path)].push_back(path);
    }
  }
  std::vector<std::pair<MatchPath, size_t>> pending;
  const auto add_children = [&](MatchPath parent, size_t depth) {
    std::vector<MatchPath>& heaviest_last = children[parent];
    SortBy(heaviest_last, [&](MatchPath path) { return WeightOf(path); });
    for (const MatchPath child : heaviest_last) pending.emplace_back(child, depth);
  };
  for (add_children({}, 0); !pending.empty();) {
    const auto [path, depth] = pending.back();
    pending.pop_back();
    comparison.tree.push_back({positions[paths_.last(path)], depth, ChangeOf(nodes_[path], grain)});
    add_children(path, depth + 1);
  }
}

}  // namespace tracelode
