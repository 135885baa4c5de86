#include "compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/metrics/weight_text.h"

namespace tracelode {

std::string_view NameOf(Basis basis) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"function", "label", "module", "marker", "file", "endpoint", "type"});
  return kNames[static_cast<size_t>(basis)];
}

std::optional<Basis> FindBasis(std::string_view name) {
  for (const Basis basis : {Basis::kFunction, Basis::kLabel, Basis::kModule, Basis::kMarker,
                            Basis::kFile, Basis::kEndpoint, Basis::kType}) {
    if (NameOf(basis) == name) return basis;
  }
  return std::nullopt;
}

bool Comparison::Exceeds(double share) const {
  // A change of exactly the share must not pass for more by rounding.
  constexpr double kSlack = 1e-12;
  if (total.amount() <= (share + kSlack) * std::abs(total.before.value)) return false;
  if (!total.MayBeNoise()) return true;

  // A few functions can stand out clearly while the rest make the total noisy.
  double explained = 0;
  for (const ComparedRow& row : rows) explained += row.is_own_finding ? row.self.amount() : 0;
  if (basis != Basis::kMarker && explained > share * total.before.value) return true;

  // One very slow run widens the interval. Three a side rarely lie wholly apart by chance.
  const std::vector<double>& before = sides[kBefore].totals;
  const std::vector<double>& after = sides[kAfter].totals;
  return std::min(before.size(), after.size()) >= 3 &&
         *std::min_element(after.begin(), after.end()) >
             (1 + share) * *std::max_element(before.begin(), before.end());
}

std::string Comparison::FormatWeight(double weight) const {
  const bool is_count = unit != Unit::kBytes && unit != Unit::kNanoseconds;
  if (is_count && weight != std::round(weight)) return fmt::format("{:.1f}", weight);
  return weight == 0 ? "0" : FormatAmount(RoundEstimate(weight), unit);
}

std::string Comparison::FormatChange(const Change& change) const {
  const double amount = change.amount();
  std::string text = amount == 0 ? "" : amount > 0 ? "+" : "-";
  text += FormatWeight(std::abs(amount));
  return change.margin ? text + " ± " + FormatWeight(*change.margin) : text;
}

std::string Comparison::Describe(const Change& change) const {
  return fmt::format("{} → {}, {} ({})", FormatWeight(change.before.value),
                     FormatWeight(change.after.value), FormatChange(change), FormatShareOf(change));
}

std::vector<std::string> Comparison::Notes() const {
  std::vector<std::string> notes = {
      total.margin ? "Weights are means of a run, and ± is a 95% confidence interval."
                   : "With one run a side, a change cannot be told from noise; compare two "
                     "folders of runs for that."};
  if (unit == Unit::kSamples && metric.weighs_samples()) {
    notes.emplace_back("A trace lacks its sampling rate, so samples are compared, not time.");
  }
  for (const Side side : {kBefore, kAfter}) {
    const auto mean_of = [&](const Change& change) {
      return (side == kBefore ? change.before : change.after).value;
    };
    double unknown = 0;
    for (const ComparedRow& row : rows) unknown += row.is_unknown ? mean_of(row.self) : 0;
    if (basis == Basis::kModule || unknown <= (1 - kLeastCoverage) * mean_of(total)) continue;
    notes.push_back(fmt::format("Beware: {:.0f}% of {} has no {}, and may belong to any row.",
                                100 * unknown / mean_of(total), sides[side].name,
                                basis == Basis::kLabel ? "label" : "name"));
  }
  if (basis == Basis::kMarker) notes.emplace_back("Markers can overlap, so rows do not add up.");
  return notes;
}

std::string FormatShareOf(const Change& change) {
  if (change.amount() == 0) return "0.0%";
  const std::optional<double> share = change.Share();
  return share ? fmt::format("{:+.1f}%", 100 * *share) : "new";
}

}  // namespace tracelode
