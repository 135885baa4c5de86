#include "measure.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace tracelode::bench {
namespace {

using test::Finished;

double MedianOf(const std::vector<Finished>& runs, double Finished::*measure) {
  std::vector<double> values(runs.size());
  std::transform(runs.begin(), runs.end(), values.begin(),
                 [&](const Finished& run) { return run.*measure; });
  return Median(std::move(values));
}

}  // namespace

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

Finished RunOrThrow(const std::vector<std::string>& command, uint64_t memory_cap) {
  Finished finished = test::RunProgram(command, memory_cap);
  if (finished.status != 0) {
    throw std::runtime_error(fmt::format("{} ended with status {}", command[0], finished.status));
  }
  return finished;
}

std::string MakeOpenFolder() {
  std::string folder = std::filesystem::temp_directory_path() / "bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  std::filesystem::permissions(folder, std::filesystem::perms::all);
  return folder;
}

std::vector<std::string> Quietly(std::vector<std::string> command) {
  command.insert(command.begin(), {"sh", "-c", "exec \"$@\" 2>/dev/null", "sh"});
  return command;
}

Race RunRace(const std::vector<std::string>& ours, const std::vector<std::string>& peer,
             const Settings& settings) {
  // A child starts with its parent's resident size as its peak.
  malloc_trim(0);
  std::vector<Finished> our_runs;
  std::vector<Finished> peer_runs;
  uint64_t peak = 0;
  for (uint64_t run = 0; run < settings.runs; ++run) {
    peer_runs.push_back(RunOrThrow(peer, kPeerMemoryCap));
    our_runs.push_back(RunOrThrow(ours));
    peak = std::max(peak, our_runs.back().peak_resident_bytes);
  }
  return {MedianOf(our_runs, &Finished::wall_seconds), MedianOf(peer_runs, &Finished::wall_seconds),
          MedianOf(our_runs, &Finished::cpu_seconds), peak};
}

void PrintRaceHeading() {
  fmt::print("{:<10}{:>10}{:>10}{:>10}{:>8}{:>10}{:>10}  {}\n", "case", "input", "ours", "peer",
             "ratio", "CPU", "resident", "peer");
}

void PrintRace(const std::string& name, uint64_t input_bytes, const std::string& peer,
               const Race& race) {
  fmt::print("{:<10}{:>7.0f} MB{:>8.2f} s{:>8.2f} s{:>8.3f}{:>8.2f} s{:>7.0f} MB  {}\n", name,
             static_cast<double>(input_bytes) / 1e6, race.our_seconds, race.peer_seconds,
             race.our_seconds / race.peer_seconds, race.our_cpu_seconds,
             static_cast<double>(race.our_peak_bytes) / 1e6, peer);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace tracelode::bench
