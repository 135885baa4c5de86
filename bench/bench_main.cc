#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "large_trace.h"
#include "support/subprocess.h"

namespace tracelode::bench {
namespace {

using test::Finished;

constexpr const char* kUsage =
    R"(Usage: ./dev bench [--scale N] [--runs N] [--keep] [standard] [scattered] [hard]

Writes each trace, times 'tracelode report' and md5sum on it in turn, and checks the report
against what the generator put in.

  --scale N   N times as many samples (1 is about 1 GB)
  --runs N    Timed runs of each program (default: 5)
  --keep      Leave the traces in build/bench
)";

constexpr uint64_t kPeerMemoryCap = uint64_t{1} << 30;

struct Variant {
  std::string name;
  TraceShape shape;
};

struct Options {
  std::vector<Variant> variants;
  uint64_t scale = 1;
  uint64_t runs = 5;
  bool keep = false;
};

std::optional<Options> ParseOptions(const std::vector<std::string>& words) {
  const std::vector<Variant> all = {{"standard", {}},
                                    {"scattered", {.own_frames = 80}},
                                    {"hard", {.unique_percent = 80, .samples_per_reload = 10}}};
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto named = std::find_if(
        all.begin(), all.end(), [&](const Variant& variant) { return variant.name == words[i]; });
    if (named != all.end()) {
      options.variants.push_back(*named);
    } else if (words[i] == "--keep") {
      options.keep = true;
    } else if ((words[i] == "--scale" || words[i] == "--runs") && i + 1 < words.size()) {
      (words[i] == "--scale" ? options.scale : options.runs) =
          std::max(1UL, std::stoul(words[i + 1]));
      ++i;
    } else {
      return std::nullopt;
    }
  }
  if (options.variants.empty()) options.variants = all;
  return options;
}

Finished RunOrThrow(const std::vector<std::string>& command, uint64_t memory_cap = 0) {
  Finished finished = test::RunProgram(command, memory_cap);
  if (finished.status != 0) {
    throw std::runtime_error(fmt::format("{} ended with status {}", command[0], finished.status));
  }
  return finished;
}

// A fast report is worth nothing unless it is right.
void CheckReport(const std::string& path, const TraceShape& shape, const TraceTruth& truth) {
  const auto report =
      nlohmann::json::parse(RunOrThrow({TRACELODE_PROGRAM, "report", path, "--json"}).out);
  std::map<std::string, int64_t> reported;
  for (const nlohmann::json& function : report["functions"]) {
    if (function["kind"] == "js" && function["self"] != 0)
      reported[function["name"]] = function["self"];
  }
  if (report["total"] != shape.samples || !report["problems"].empty() ||
      reported != truth.self_samples_by_jit_function) {
    throw std::runtime_error("the report differs from what the generator wrote");
  }
}

double Median(const std::vector<Finished>& runs, double Finished::*measure) {
  std::vector<double> values(runs.size());
  std::transform(runs.begin(), runs.end(), values.begin(),
                 [&](const Finished& run) { return run.*measure; });
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void Measure(const Variant& variant, const Options& options) {
  TraceShape shape = variant.shape;
  shape.samples *= options.scale;
  const std::string path = fmt::format("{}/{}.etl", TRACELODE_BENCH_FOLDER, variant.name);
  const TraceTruth truth = WriteLargeTrace(shape, path);
  // Writing the file back must not compete with the runs.
  RunOrThrow({"sync", path});

  std::vector<Finished> ours;
  std::vector<Finished> peer;
  uint64_t peak = 0;
  for (uint64_t run = 0; run < options.runs; ++run) {
    peer.push_back(RunOrThrow({"md5sum", path}, kPeerMemoryCap));
    ours.push_back(RunOrThrow({TRACELODE_PROGRAM, "report", path}));
    peak = std::max(peak, ours.back().peak_resident_bytes);
  }
  CheckReport(path, shape, truth);
  if (!options.keep) std::filesystem::remove(path);

  const double our_time = Median(ours, &Finished::wall_seconds);
  const double peer_time = Median(peer, &Finished::wall_seconds);
  fmt::print("{:<10}{:>7.2f} GB{:>8.2f} s{:>8.2f} s{:>8.2f} x{:>8.2f} s{:>8.0f} MB\n", variant.name,
             static_cast<double>(truth.bytes) / 1e9, our_time, peer_time, our_time / peer_time,
             Median(ours, &Finished::cpu_seconds), static_cast<double>(peak) / 1e6);
  static_cast<void>(std::fflush(stdout));
}

int Main(const std::vector<std::string>& words) {
  const std::optional<Options> options = ParseOptions(words);
  if (!options) {
    fmt::print(stderr, "{}", kUsage);
    return words.front() == "--help" ? 0 : 2;
  }
  fmt::print("{:<10}{:>10}{:>10}{:>10}{:>10}{:>10}{:>11}\n", "trace", "size", "report", "md5sum",
             "ratio", "CPU", "resident");
  for (const Variant& variant : options->variants) Measure(variant, *options);
  return 0;
}

}  // namespace
}  // namespace tracelode::bench

int main(int argc, char** argv) {
  try {
    return tracelode::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 1;
  }
}
