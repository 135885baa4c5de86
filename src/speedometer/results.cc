#include "speedometer/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/engines/speedometer_intervals.h"
#include "analysis/metrics/profile.h"
#include "analysis/transform/extract.h"
#include "analysis/transform/runs.h"
#include "base/error.h"
#include "labels/labeller.h"
#include "speedometer/profile_files.h"
#include "speedometer/scored_intervals.h"

namespace tracelode::speedometer {
namespace {

void MeasureCoverage(const LabelRules& rules, BrowserResults& results) {
  double all = 0;
  double named = 0;
  double labelled = 0;
  for (const Trace& trace : results.scored_parts) {
    const Functions functions(trace);
    Labeller labeller(trace, functions, rules);
    for (const StackIndex stack : trace.samples.stack) {
      ++all;
      if (functions.HasName(functions.Innermost(stack))) ++named;
      if (!labeller.LabelOf(stack).empty()) ++labelled;
    }
  }
  if (all == 0) return;
  results.named_share = named / all;
  results.labelled_share = labelled / all;
}

BrowserResults ReadBrowser(const Archive& archive, const Browser& browser, const LabelRules& rules,
                           const TraceLoader& load, const record::Tell& tell) {
  BrowserResults results = {browser, archive.ReadCycles(browser)};
  if (results.cycles.empty()) return results;
  Trace joined;
  for (const CycleResult& cycle : results.cycles) {
    Trace trace;
    try {
      trace = load(archive.TracePath(browser, cycle.number));
    } catch (const Error& error) {
      tell(fmt::format("{}; remove it, and --resume runs it again", error.what()));
      continue;
    }
    const std::vector<std::string> scored = ScoredIntervalGlobs(trace);
    if (cycle.missing_intervals == 0 && !scored.empty()) {
      std::vector<std::string> no_notes;
      results.scored_parts.push_back(
          Extract(trace, Selection(trace, {.during = scored}), {.has_memory = false}, no_notes));
    }
    AppendRun(std::move(trace), joined);
  }
  results.problems = joined.problems;
  joined.recording.files = {{fmt::format("{} {}", browser.name, results.cycles.front().version)}};
  WriteProfiles(std::move(joined), rules, archive.PathOf(browser.name), tell);
  MeasureCoverage(rules, results);
  return results;
}

// In the order in which they ran.
std::vector<SuiteResults> ListSuites(const std::vector<BrowserResults>& browsers) {
  const auto finished = std::find_if(browsers.begin(), browsers.end(),
                                     [](const BrowserResults& one) { return !one.cycles.empty(); });
  if (finished == browsers.end()) return {};
  std::vector<SuiteResults> suites;
  for (const PageMetric& metric : finished->cycles.front().metrics) {
    if (std::count(metric.name.begin(), metric.name.end(), '/') != 1) continue;
    const std::string suite = metric.name.substr(0, metric.name.find('/'));
    if (suites.empty() || suites.back().name != suite) suites.push_back({{suite}});
    suites.back().steps.push_back({metric.name});
  }
  return suites;
}

void AddTimings(const BrowserResults& browser, uint64_t iterations, SuiteResults& suite) {
  constexpr double kNanosecondsEach = 1e6;
  Timing of_suite = {browser.MeansOf(suite.name), std::vector<double>(browser.scored_parts.size())};
  for (StepResults& step : suite.steps) {
    Timing& timing = step.by_browser.emplace_back(Timing{browser.MeansOf(step.name)});
    for (const Trace& trace : browser.scored_parts) {
      const Selection during =
          Selection(trace, {}).During(trace, ScoredIntervalsOf(trace, step.name));
      const Profile profile = BuildProfile(trace, kCpuMetric, during);
      const auto time = static_cast<double>(profile.metric.TimeOf(profile.total));
      timing.cpu.push_back(time / kNanosecondsEach / static_cast<double>(iterations));
      of_suite.cpu[timing.cpu.size() - 1] += timing.cpu.back();
    }
  }
  suite.by_browser.push_back(std::move(of_suite));
}

}  // namespace

std::vector<double> BrowserResults::MeansOf(std::string_view metric) const {
  std::vector<double> means;
  for (const CycleResult& cycle : cycles) {
    if (const PageMetric* found = cycle.Find(metric))
      means.push_back(Mean::Of(found->values).value);
  }
  return means;
}

Results ReadResults(const Archive& archive, const LabelRules& rules, const TraceLoader& load,
                    const record::Tell& tell) {
  Results results = {archive.manifest()};
  const Settings& settings = results.manifest.settings;
  for (const Browser& browser : settings.browsers) {
    results.browsers.push_back(ReadBrowser(archive, browser, rules, load, tell));
  }
  results.suites = ListSuites(results.browsers);
  for (SuiteResults& suite : results.suites) {
    for (const BrowserResults& browser : results.browsers) {
      AddTimings(browser, settings.iterations, suite);
    }
  }
  return results;
}

}  // namespace tracelode::speedometer
