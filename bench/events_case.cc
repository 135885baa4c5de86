#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"
#include "compare/statistics.h"
#include "support/programs/background_program.h"

namespace tracelode::bench {
namespace {

struct Cycle {
  double score = 0;
  double profiled_score = 0;  // Of the cycle's second start, which has the events.
  double labelled_share = 0;
  double megabytes = 0;  // An iteration.
};

Cycle RunCycle(const std::string& browser, const Settings& settings) {
  const std::string folder = MakeOpenFolder();
  const std::vector<std::string> command = {TRACELODE_PROGRAM,
                                            "speedometer",
                                            "--browser",
                                            browser,
                                            "--cycles",
                                            "1",
                                            "--settle",
                                            "2s",
                                            "--headless",
                                            "-o",
                                            "out",
                                            "--dir",
                                            std::filesystem::absolute(settings.speedometer),
                                            "--iterations",
                                            std::to_string(settings.scale)};
  test::BackgroundProgram program(command, folder, folder + "/log", test::RunAs::kOrdinaryUser);
  test::Eventually([&] { return program.HasEnded(); }, 3600);
  if (program.Wait() != 0)
    throw std::runtime_error("Speedometer did not finish; see " + folder + "/log");

  const std::string stem = fmt::format("{}/out/{}/cycle-0001", folder, browser);
  const nlohmann::json scores =
      nlohmann::json::parse(std::ifstream(folder + "/out/scores.json"))["browsers"][0];
  const Cycle cycle = {
      .score = scores["score"]["mean"],
      .profiled_score = nlohmann::json::parse(std::ifstream(stem + ".json"))["profiled_score"],
      .labelled_share = scores["labelled_share"],
      .megabytes = static_cast<double>(std::filesystem::file_size(stem + ".tlode")) / 1e6 /
                   static_cast<double>(settings.scale)};
  if (!settings.keep) std::filesystem::remove_all(folder);
  return cycle;
}

void MeasureBrowser(const std::string& browser, const Settings& settings) {
  std::vector<double> costs;
  std::vector<double> shares;
  std::vector<double> sizes;
  for (uint64_t run = 0; run < settings.runs; ++run) {
    const Cycle cycle = RunCycle(browser, settings);
    costs.push_back(100 * (1 - cycle.profiled_score / cycle.score));
    shares.push_back(100 * cycle.labelled_share);
    sizes.push_back(cycle.megabytes);
  }
  const Mean cost = Mean::Of(costs);
  fmt::print("{:<10}{:>+7.1f}% ± {:<6.1f}{:>+8.1f}%{:>10.1f}%{:>9.1f} MB\n", browser, cost.value,
             cost.Margin().value_or(NAN), Median(costs), Median(shares), Median(sizes));
  std::fflush(stdout);
}

}  // namespace

void MeasureEngineEvents(const std::string& browser, const Settings& settings) {
  if (settings.speedometer.empty()) return fmt::print("{}-events needs --speedometer\n", browser);
  fmt::print("\nEvents    Cost to the score   Median   Labelled  An iteration\n");
  MeasureBrowser(browser, settings);
  if (browser != "chromium") return;
  const std::string script = TRACELODE_SOURCE_DIR "/bench/devtools_labels.mjs";
  fmt::print("\n{}", RunOrThrow({"node", "--experimental-websocket", script, TRACELODE_PROGRAM,
                                 settings.speedometer},
                                /*memory_cap=*/0)
                         .out);
}

}  // namespace tracelode::bench
