#include "speedometer/label_gaps.h"

#include <cmath>

#include "base/containers/search.h"
#include "labels/engine_labels.h"

namespace tracelode::speedometer {
namespace {

// A label that one engine never gives would pass for a saving of 100%.
std::string_view RowBetweenEngines(const Results& results, size_t other, std::string_view label) {
  const std::string_view row = LabelInBothEngines(label);
  const auto has_row = [&](size_t browser) {
    const TimesByLabel& labels = results.all_steps.by_browser[browser].labels;
    return std::any_of(labels.begin(), labels.end(),
                       [&](const auto& entry) { return LabelInBothEngines(entry.first) == row; });
  };
  return row == kOffCpu || (has_row(0) && has_row(other)) ? row : kUnlabelled;
}

}  // namespace

std::vector<LabelGap> SplitGap(const Results& results, const StepResults& part, size_t other) {
  const std::array browsers = {size_t{0}, other};
  const bool are_engines_alike =
      results.browsers[0].browser.is_firefox == results.browsers[other].browser.is_firefox;
  std::map<std::string_view, std::array<std::vector<double>, 2>> rows;
  for (const Side side : {kBefore, kAfter}) {
    const TimesByLabel& labels = part.by_browser[browsers[side]].labels;
    if (labels.empty()) return {};
    for (const auto& [label, times] : labels)
      AddByCycle(times, rows[are_engines_alike ? std::string_view(label)
                                               : RowBetweenEngines(results, other, label)][side]);
  }

  std::vector<LabelGap> gaps;
  for (auto& [label, times] : rows) {
    for (const Side side : {kBefore, kAfter})
      times[side].resize(results.browsers[browsers[side]].scored_parts.size());
    gaps.push_back(
        {std::string(label), Change::Between(Mean::Of(times[kBefore]), Mean::Of(times[kAfter]))});
  }
  SortBy(gaps, [](const LabelGap& gap) {
    return std::pair(gap.label == kUnlabelled, -std::abs(gap.time.amount()));
  });
  return gaps;
}

}  // namespace tracelode::speedometer
