#include "speedometer/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text/units.h"

namespace tracelode::speedometer {
namespace {

void AddCycleCaveats(const BrowserResults& results, uint64_t planned,
                     std::vector<std::string>& caveats) {
  const std::string& name = results.browser.name;
  if (results.cycles.size() < planned) {
    caveats.push_back(fmt::format("{} has finished {} of {}; --resume runs the rest.", name,
                                  results.cycles.size(), FormatCountOf(planned, "cycle")));
  }
  std::set<std::string> versions;
  TimeNs clock_error = 0;
  uint64_t intervals = 0;
  uint64_t inexact = 0;
  for (const CycleResult& cycle : results.cycles) {
    versions.insert(fmt::format("{} on {}", cycle.version, cycle.benchmark));
    clock_error = std::max(clock_error, cycle.clock_error);
    intervals += cycle.scored_intervals;
    inexact += cycle.inexact_intervals;
  }
  if (versions.size() > 1) {
    caveats.push_back(fmt::format("{}'s cycles differ: {}.", name, fmt::join(versions, ", ")));
  }
  // Firefox reads its clock twice for a mark, and now and then loses the CPU in between.
  if (inexact > intervals / 100) {
    caveats.push_back(fmt::format(
        "{} of {}'s {} scored markers are over 0.1 ms, and up to {}, from the page's own times.",
        inexact, name, intervals, FormatDuration(clock_error)));
  }
  if (const size_t lacking = results.cycles.size() - results.scored_parts.size(); lacking > 0) {
    caveats.push_back(
        fmt::format("In {} of {}, the trace lacks scored intervals. Only the scores "
                    "of those count here, and no CPU time.",
                    FormatCountOf(lacking, "cycle"), name));
  }
}

void AddEventsCaveat(const Results& results, std::vector<std::string>& caveats) {
  std::vector<std::string> scores;
  for (const BrowserResults& browser : results.browsers) {
    std::vector<double> profiled;
    for (const CycleResult& cycle : browser.cycles) {
      if (cycle.profiled_score) profiled.push_back(*cycle.profiled_score);
    }
    if (!profiled.empty())
      scores.push_back(fmt::format("{} {:.2f}", browser.browser.name, Mean::Of(profiled).value));
  }
  if (scores.empty()) return;
  caveats.push_back(fmt::format(
      "Engine events cost score, so the scores are from starts without them. Labels and CPU times "
      "are from starts with them ({}), and labels are scaled to the scored time.",
      fmt::join(scores, ", ")));
}

void AddCoverageCaveat(const BrowserResults& results, std::vector<std::string>& caveats) {
  if (results.scored_parts.empty()) return;
  const std::string& name = results.browser.name;
  if (results.named_share < kLeastCoverage) {
    caveats.push_back(fmt::format(
        "Only {:.0f}% of {}'s scored samples are in a named function, so it is not compared by "
        "function. To get names, {}.",
        100 * results.named_share, name,
        results.browser.is_firefox
            ? "install its debug symbols (firefox-esr-dbgsym on Debian) or, for Mozilla's builds, "
              "give --symbols mozilla, and then use --report-only. Its JavaScript needs a Nightly "
              "build or --gecko"
            : "install its debug symbols (chromium-dbgsym on Debian) or give --symbols with the "
              "folder of your own build, and then use --report-only"));
  }
  if (results.labelled_share < kLeastCoverage) {
    caveats.push_back(fmt::format(
        "Only {:.0f}% of {}'s scored samples have a label, so labels explain little of a gap. "
        "They come from engine events, or from symbols and the rules of --labels.",
        100 * results.labelled_share, name));
  }
}

}  // namespace

std::vector<std::string> CaveatsOf(const Settings& settings) {
  std::vector<std::string> caveats;
  if (settings.runs_gecko_profiler && !settings.has_engine_events) {
    caveats.emplace_back("--gecko distorts the score: Firefox alone also runs its own profiler.");
  }
  if (settings.heap_interval) {
    caveats.emplace_back("--heap distorts the score, and by another amount in each browser.");
  }
  if (settings.records_vm) {
    caveats.emplace_back("--vm distorts the score: each virtual-memory call takes longer.");
  }
  if (settings.rate > record::kUsualRate) {
    caveats.push_back(fmt::format("--rate {} distorts the score more than the usual {}.",
                                  settings.rate, record::kUsualRate));
  }
  if (!settings.suites.empty()) {
    caveats.emplace_back(
        "With --suites, the score cannot be compared with Speedometer's usual one.");
  }
  if (settings.is_headless) {
    caveats.emplace_back("Headless browsers draw to no screen, so scores differ from a desktop's.");
  }
  for (const Browser& browser : settings.browsers) {
    if (browser.has_sandbox) continue;
    caveats.push_back(fmt::format(
        "{}'s {}.", browser.name,
        browser.is_firefox
            ? "content sandbox is off, since without engine events it must write its marks to a "
              "file"
            : "sandbox is off, since it does not start as root otherwise; --user keeps it on"));
  }
  return caveats;
}

std::vector<std::string> CaveatsOf(const Results& results) {
  std::vector<std::string> caveats;
  for (const auto& [browser, cycle, reason] : results.manifest.failures) {
    caveats.push_back(fmt::format("A try at cycle {} of {} failed: {}.", cycle, browser, reason));
  }
  AddEventsCaveat(results, caveats);
  for (const BrowserResults& browser : results.browsers) {
    AddCycleCaveats(browser, results.manifest.cycles, caveats);
    AddCoverageCaveat(browser, caveats);
  }
  return caveats;
}

}  // namespace tracelode::speedometer
