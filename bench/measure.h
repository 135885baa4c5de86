#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/programs/subprocess.h"

namespace tracelode::bench {

constexpr uint64_t kPeerMemoryCap = uint64_t{4} << 30;

double Median(std::vector<double> values);

struct Settings {
  uint64_t scale = 1;
  uint64_t runs = 5;
  bool keep = false;
  bool runs_peers = true;
  std::string baseline;     // Another build of Tracelode, to record beside this one.
  std::string speedometer;  // Its folder, if the user has it.
};

test::Finished RunOrThrow(const std::vector<std::string>& command, uint64_t memory_cap = 0);

// A new folder that any user can write to. They may be unable to reach the build folder.
std::string MakeOpenFolder();

// The same command, with its standard error dropped.
std::vector<std::string> Quietly(std::vector<std::string> command);

// Median times, and our largest resident size.
struct Race {
  double our_seconds = 0;
  double peer_seconds = 0;
  double our_cpu_seconds = 0;
  uint64_t our_peak_bytes = 0;
};

// Runs the two in turn.
Race RunRace(const std::vector<std::string>& ours, const std::vector<std::string>& peer,
             const Settings& settings);

void PrintRaceHeading();
void PrintRace(const std::string& name, uint64_t input_bytes, const std::string& peer,
               const Race& race);

}  // namespace tracelode::bench
