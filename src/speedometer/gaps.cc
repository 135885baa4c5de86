#include "speedometer/gaps.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/containers/search.h"
#include "base/text/paths.h"
#include "compare/comparer.h"
#include "speedometer/scored_intervals.h"

namespace tracelode::speedometer {
namespace {

using Rivals = std::array<const BrowserResults*, 2>;

std::vector<Basis> TrustworthyBases(const Rivals& rivals) {
  const auto covers_both = [&](double BrowserResults::*share) {
    return std::min(rivals[kBefore]->*share, rivals[kAfter]->*share) >= kLeastCoverage;
  };
  if (rivals[kBefore]->scored_parts.empty() || rivals[kAfter]->scored_parts.empty()) return {};
  std::vector<Basis> bases;
  if (covers_both(&BrowserResults::named_share)) bases.push_back(Basis::kFunction);
  if (!covers_both(&BrowserResults::labelled_share)) bases.push_back(Basis::kModule);
  return bases;
}

std::string_view FolderOfModule(const Trace& trace, ModuleIndex module) {
  const std::string_view path = trace.strings[trace.modules[module].path];
  return path.substr(0, path.size() - BaseName(path).size());
}

// Firefox and Chromium have few modules in common, so each one's own are summed. They lie beside
// the module with the most samples.
RowOfStack ModuleNamerFor(const Trace& trace) {
  std::map<std::string_view, size_t> samples_by_folder = {{}};
  for (const StackIndex stack : trace.samples.stack) {
    if (!stack.valid()) continue;
    const Frame& frame = trace.frames[trace.stacks.last(stack)];
    if (trace.KindOf(frame) == CodeKind::kNative)
      ++samples_by_folder[FolderOfModule(trace, frame.module())];
  }
  const std::string_view own_folder =
      std::max_element(samples_by_folder.begin(), samples_by_folder.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; })
          ->first;
  return [&trace, own_folder](StackIndex stack) -> std::string_view {
    const Frame frame = stack.valid() ? trace.frames[trace.stacks.last(stack)] : Frame::Truncated();
    const bool is_own = trace.KindOf(frame) == CodeKind::kNative &&
                        frame.type() == Frame::Type::kNative &&
                        FolderOfModule(trace, frame.module()) == own_folder;
    return is_own ? "[the browser's own modules]" : ModuleRowOf(trace, stack);
  };
}

Comparison CompareIn(const std::string& part, Basis basis, const Rivals& rivals,
                     const LabelRules& rules) {
  const bool do_engines_differ =
      rivals[kBefore]->browser.is_firefox != rivals[kAfter]->browser.is_firefox;
  const bool sums_modules = basis == Basis::kModule && do_engines_differ;
  Comparer comparer(kCpuMetric, basis, rules);
  for (const Side side : {kBefore, kAfter}) {
    for (const Trace& trace : rivals[side]->scored_parts) {
      const Selection all(trace, {});
      comparer.AddRun(side, trace,
                      part.empty() ? all : all.During(trace, ScoredIntervalsOf(trace, part)),
                      sums_modules ? ModuleNamerFor(trace) : RowOfStack());
    }
  }
  Comparison comparison = comparer.Finish(FlatOrder::kBySelf);
  // A row without a name explains nothing, and nor does one that only one engine can have.
  std::erase_if(comparison.rows, [&](const ComparedRow& row) {
    return row.is_unknown || row.name == kUnnamed ||
           (do_engines_differ && std::min(row.self.before.value, row.self.after.value) == 0);
  });
  comparison.tree.clear();
  return comparison;
}

// The score is the inverse of a geometric mean, so a millisecond counts more in a short suite.
std::vector<Gap> LargestGaps(const Results& results, size_t other, bool of_suites) {
  constexpr size_t kMostGaps = 4;
  std::vector<Gap> gaps;
  std::vector<double> p_values;
  for (const SuiteResults& suite : results.suites) {
    const std::span whole_suite(static_cast<const StepResults*>(&suite), 1);
    for (const StepResults& step : of_suites ? whole_suite : suite.steps) {
      const Change change = ScoredChangeOf(step, other);
      const double slower =
          Mean::Of(suite.by_browser[change.amount() > 0 ? other : 0].scored).value;
      const double left = slower - std::abs(change.amount());
      if (change.before.runs == 0 || change.after.runs == 0 || left <= 0) continue;
      const auto suites = static_cast<double>(results.suites.size());
      gaps.push_back({&step, change, std::pow(slower / left, 1 / suites) - 1});
      if (change.p_value) p_values.push_back(*change.p_value);
    }
  }
  const double highest = HighestAcceptedPValue(p_values);
  std::erase_if(gaps, [&](const Gap& gap) {
    return gap.scored.amount() == 0 || (gap.scored.p_value && *gap.scored.p_value > highest);
  });
  SortBy(gaps, [](const Gap& gap) { return -gap.score_effect; });
  gaps.resize(std::min(gaps.size(), kMostGaps));
  return gaps;
}

}  // namespace

Change ScoredChangeOf(const StepResults& part, size_t other_browser) {
  return Change::Between(Mean::Of(part.by_browser.front().scored),
                         Mean::Of(part.by_browser[other_browser].scored));
}

std::vector<Gap> FindGaps(const Results& results, size_t other_browser, const LabelRules& rules) {
  const Rivals rivals = {&results.browsers.front(), &results.browsers[other_browser]};
  if (rivals[kBefore]->cycles.empty() || rivals[kAfter]->cycles.empty()) return {};
  std::vector<Gap> gaps = {{&results.all_steps, ScoredChangeOf(results.all_steps, other_browser)}};
  for (const bool of_suites : {true, false}) {
    for (Gap& gap : LargestGaps(results, other_browser, of_suites)) gaps.push_back(std::move(gap));
  }
  for (Gap& gap : gaps) {
    for (const Basis basis : TrustworthyBases(rivals)) {
      gap.causes.push_back(CompareIn(gap.part->name, basis, rivals, rules));
    }
  }
  return gaps;
}

}  // namespace tracelode::speedometer
