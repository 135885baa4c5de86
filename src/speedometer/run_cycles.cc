#include "speedometer/run_cycles.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/io/progress.h"
#include "base/os/interruption.h"
#include "compare/statistics.h"
#include "speedometer/cycle.h"

namespace tracelode::speedometer {
namespace {

struct Turn {
  const Browser* browser = nullptr;
  uint64_t cycle = 0;
};

std::vector<Turn> MissingTurns(const Archive& archive, uint64_t cycles) {
  std::vector<Turn> turns;
  for (uint64_t cycle = 1; cycle <= cycles; ++cycle) {
    for (const Browser& browser : archive.manifest().settings.browsers) {
      if (!archive.Has(browser, cycle)) turns.push_back({&browser, cycle});
    }
  }
  return turns;
}

class Forecast {
 public:
  explicit Forecast(size_t turns) : turns_(static_cast<double>(turns)) {}

  // As in "; 3 min left". Empty at the start and the end.
  std::string TimeLeftAfter(double turns_done) const {
    if (turns_done <= 0 || turns_done >= turns_) return "";
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    const int64_t seconds = std::llround(spent.count() * (turns_ - turns_done) / turns_done);
    if (seconds < 100) return fmt::format("; {} s left", seconds);
    const int64_t minutes = (seconds + 30) / 60;
    if (minutes < 100) return fmt::format("; {} min left", minutes);
    return fmt::format("; {} h {} min left", minutes / 60, minutes % 60);
  }

 private:
  double turns_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Returns what to tell the user.
std::string Keep(const CycleOutcome& outcome, const Turn& turn, Archive& archive) {
  const Browser& browser = *turn.browser;
  if (!outcome.result) {
    archive.manifest().failures.push_back({browser.name, turn.cycle, outcome.failure});
    return fmt::format("failed: {}; its output is in {}", outcome.failure,
                       archive.UnfinishedPath(browser, turn.cycle, ".log"));
  }
  archive.AddCycle(browser, *outcome.result);
  return fmt::format("score {:.2f}", Mean::Of(outcome.result->Find(kScoreMetric)->values).value);
}

}  // namespace

bool RunCycles(const RunPlan& plan, Archive& archive, const record::Tell& tell, Output& messages) {
  Manifest& manifest = archive.manifest();
  BenchmarkServer server(plan, manifest.port);
  manifest.port = server.port();
  manifest.cycles = std::max(manifest.cycles, plan.cycles);
  archive.SaveManifest();

  const Interruption interruption;
  const std::vector<Turn> turns = MissingTurns(archive, plan.cycles);
  const Forecast forecast(turns.size());
  const auto iterations = static_cast<double>(manifest.settings.iterations);
  double turns_done = 0;
  for (const Turn& turn : turns) {
    if (Interruption::HasCome()) return false;
    const std::string title =
        fmt::format("{}, cycle {} of {}", turn.browser->name, turn.cycle, plan.cycles);
    CycleOutcome outcome;
    {
      Progress progress(messages, std::chrono::milliseconds(0));
      progress.BeginStage(title + forecast.TimeLeftAfter(turns_done), manifest.settings.iterations);
      progress.Advance(0);
      const auto on_progress = [&, shown = uint64_t{0}](uint64_t done) mutable {
        progress.Describe(
            title + forecast.TimeLeftAfter(turns_done + static_cast<double>(done) / iterations));
        progress.Advance(done - std::exchange(shown, done));
      };
      outcome = RunCycle({archive, plan, *turn.browser, turn.cycle, on_progress}, server);
    }
    if (outcome.is_refused) {
      archive.RemoveIfUnused();
      throw Error(fmt::format("cannot run {}: {}", plan.benchmark_folder, outcome.failure));
    }
    if (outcome.was_interrupted && !outcome.result) return false;
    const std::string news = Keep(outcome, turn, archive);
    archive.SaveManifest();
    tell(fmt::format("{}: {}{}", title, news, forecast.TimeLeftAfter(++turns_done)));
    if (outcome.was_interrupted) return false;
  }
  return true;
}

}  // namespace tracelode::speedometer
