#include "compare/comparison.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/weight_text.h"

namespace tracelode {

std::string_view NameOf(Basis basis) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"function", "label", "module", "marker"});
  return kNames[static_cast<size_t>(basis)];
}

std::optional<Basis> FindBasis(std::string_view name) {
  for (const Basis basis : {Basis::kFunction, Basis::kLabel, Basis::kModule, Basis::kMarker}) {
    if (NameOf(basis) == name) return basis;
  }
  return std::nullopt;
}

bool Comparison::Exceeds(double share) const {
  // A change of exactly the share must not pass for more by rounding.
  constexpr double kSlack = 1e-12;
  return total.amount() > (share + kSlack) * std::abs(total.before.value) && !total.MayBeNoise();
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
  if (unit == Unit::kSamples) {
    notes.emplace_back("A trace lacks its sampling rate, so samples are compared, not time.");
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
