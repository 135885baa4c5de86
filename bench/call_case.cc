#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "cases.h"
#include "support/programs/background_program.h"

namespace tracelode::bench {
namespace {

struct CallCost {
  std::vector<double> nanoseconds;
  std::vector<double> recorder_seconds;
};

// As an ordinary user, since root gets no probe. An empty `recorder` runs it alone.
void RunLoop(const std::string& recorder, const std::string& loop, const std::string& folder,
             CallCost& cost) {
  std::vector<std::string> command = {"sh", "-c", R"(exec ./call_loop "$0" > time)", loop};
  if (!recorder.empty())
    command.insert(command.begin(), {recorder, "record", "--no-symbols", "--"});
  test::BackgroundProgram program(command, folder, folder + "/log", test::RunAs::kOrdinaryUser);
  if (program.Wait() != 0) throw std::runtime_error("the loop failed; see " + folder + "/log");
  std::ifstream(folder + "/time") >> cost.nanoseconds.emplace_back();
  cost.recorder_seconds.push_back(program.own_cpu_seconds());
}

}  // namespace

void MeasureCalls(const Settings& settings) {
  const std::string folder = MakeOpenFolder();
  std::filesystem::copy(TRACELODE_CALL_LOOP, folder);
  fmt::print("\n{:<12}{:>12}{:>24}{:>24}\n", "ns a round", "alone", "recorded (recorder's ms)",
             "by the baseline");
  for (const std::string loop : {"read", "fputs", "lock", "ping-pong", "exec"}) {
    std::vector<std::pair<std::string, CallCost>> costs = {{"", {}}, {TRACELODE_PROGRAM, {}}};
    if (!settings.baseline.empty()) costs.emplace_back(settings.baseline, CallCost());
    for (uint64_t run = 0; run < settings.runs; ++run) {
      for (auto& [recorder, cost] : costs) RunLoop(recorder, loop, folder, cost);
    }
    fmt::print("{:<12}", loop);
    for (const auto& [recorder, cost] : costs) {
      fmt::print("{:>{}.1f}", Median(cost.nanoseconds), recorder.empty() ? 12 : 17);
      if (!recorder.empty()) fmt::print(" ({:4.0f})", 1000 * Median(cost.recorder_seconds));
    }
    fmt::print("\n");
  }
  std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
