#include "speedometer/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/engines/speedometer_intervals.h"
#include "analysis/metrics/profile.h"
#include "analysis/transform/extract.h"
#include "analysis/transform/runs.h"
#include "base/error.h"
#include "labels/labeller.h"
#include "labels/slice_labels.h"
#include "speedometer/main_thread_time.h"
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
      InsertSliceLabels(results.scored_parts.back());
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

// Gives each step its CPU time and its labels in one more cycle.
void AddCycle(const Trace& trace, const LabelRules& rules, size_t cycle, Results& results) {
  const double divisor = 1e6 * static_cast<double>(results.manifest.settings.iterations);
  const Functions functions(trace);
  Labeller labeller(trace, functions, rules);
  const Selection all(trace, {});
  for (SuiteResults& suite : results.suites) {
    for (StepResults& step : suite.steps) {
      Timing& timing = step.by_browser.back();
      const std::vector<const Marker*> intervals = ScoredIntervalsOf(trace, step.name);
      const Profile profile = BuildProfile(trace, kCpuMetric, all.During(trace, intervals));
      timing.cpu.push_back(static_cast<double>(profile.metric.TimeOf(profile.total)) / divisor);
      for (const auto& [label, time] : SplitIntervals(trace, intervals, labeller)) {
        timing.labels[label].resize(cycle);
        timing.labels[label].push_back(static_cast<double>(time) / divisor);
      }
    }
  }
}

// The trace may be of another run than the score, and its intervals are not quite the page's.
void ScaleLabelsToScore(Timing& timing) {
  double traced = 0;
  for (auto& [label, times] : timing.labels) {
    times.resize(timing.cpu.size());
    traced += Mean::Of(times).value;
  }
  const double scored = Mean::Of(timing.scored).value;
  if (traced == 0 && !timing.cpu.empty())
    timing.labels[std::string(kUnlabelled)].assign(timing.cpu.size(), traced = 1);
  for (auto& [label, times] : timing.labels) {
    for (double& time : times) time *= scored / traced;
  }
}

void AddTraceTimes(const Timing& part, Timing& whole) {
  AddByCycle(part.cpu, whole.cpu);
  for (const auto& [label, times] : part.labels) AddByCycle(times, whole.labels[label]);
}

void AddTimings(const BrowserResults& browser, const LabelRules& rules, Results& results) {
  for (SuiteResults& suite : results.suites) {
    for (StepResults& step : suite.steps) step.by_browser.push_back({browser.MeansOf(step.name)});
  }
  for (size_t cycle = 0; cycle < browser.scored_parts.size(); ++cycle)
    AddCycle(browser.scored_parts[cycle], rules, cycle, results);

  Timing& of_all = results.all_steps.by_browser.emplace_back();
  for (SuiteResults& suite : results.suites) {
    Timing& of_suite = suite.by_browser.emplace_back(Timing{browser.MeansOf(suite.name)});
    for (StepResults& step : suite.steps) {
      ScaleLabelsToScore(step.by_browser.back());
      AddTraceTimes(step.by_browser.back(), of_suite);
    }
    AddByCycle(of_suite.scored, of_all.scored);
    AddTraceTimes(of_suite, of_all);
  }
}

}  // namespace

void AddByCycle(const std::vector<double>& values, std::vector<double>& sums) {
  sums.resize(std::max(sums.size(), values.size()));
  for (size_t cycle = 0; cycle < values.size(); ++cycle) sums[cycle] += values[cycle];
}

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
  for (const BrowserResults& browser : results.browsers) AddTimings(browser, rules, results);
  return results;
}

}  // namespace tracelode::speedometer
