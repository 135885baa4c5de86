#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "cases.h"
#include "compare/statistics.h"
#include "support/programs/background_program.h"

namespace tracelode::bench {
namespace {

// Of the browser and the recorder together.
double CpuSecondsOfSpeedometer(bool records_heap, const Settings& settings) {
  const std::string folder = MakeOpenFolder();
  std::vector<std::string> recorder = {TRACELODE_PROGRAM, "record", "--no-symbols"};
  if (records_heap) recorder.emplace_back("--heap");
  recorder.emplace_back("--");
  const WorkloadRun run = RunWorkload({Workload::Runtime::kFirefox, settings.speedometer}, recorder,
                                      /*is_for_peer=*/false, folder);
  if (!settings.keep) std::filesystem::remove_all(folder);
  return run.target_seconds + run.recorder_seconds;
}

}  // namespace

void MeasureFirefoxHeap(const Settings& settings) {
  if (settings.speedometer.empty()) return fmt::print("firefox-heap needs --speedometer\n");
  fmt::print("\nCPU s of record   With --heap     Cost\n");
  std::vector<double> costs;
  for (uint64_t run = 0; run < settings.runs; ++run) {
    // Each goes first in turn, so that a drift of the machine cancels out.
    const bool is_heap_first = run % 2 == 1;
    double plain = CpuSecondsOfSpeedometer(is_heap_first, settings);
    double with_heap = CpuSecondsOfSpeedometer(!is_heap_first, settings);
    if (is_heap_first) std::swap(plain, with_heap);
    costs.push_back(100 * (with_heap / plain - 1));
    fmt::print("{:>15.2f}{:>14.2f}{:>+8.1f}%\n", plain, with_heap, costs.back());
    std::fflush(stdout);
  }
  const Mean cost = Mean::Of(costs);
  fmt::print("Mean {:+.1f}% ± {:.1f}, median {:+.1f}%\n", cost.value, cost.Margin().value_or(NAN),
             Median(costs));
}

}  // namespace tracelode::bench
