#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

#include "cases.h"
#include "stack_quality.h"

namespace tracelode::bench {
namespace {

namespace fs = std::filesystem;

std::string Share(uint64_t part, uint64_t whole) {
  if (whole == 0) return "-";
  return fmt::format("{:.2f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

void PrintRow(const std::string& tool, const StackQuality& quality, uint64_t bytes,
              const WorkloadRun& run) {
  fmt::print("  {:<22}{:>8}{:>9}{:>11}{:>9.1f} MB{:>8.2f}% of {:.1f} s\n", tool, quality.samples,
             Share(quality.whole, quality.samples),
             Share(quality.named_jit_frames, quality.jit_frames), static_cast<double>(bytes) / 1e6,
             100 * run.recorder_seconds / run.target_seconds, run.target_seconds);
  static_cast<void>(std::fflush(stdout));
}

// perf.data and the jitdumps beside it.
uint64_t PeerBytesIn(const std::string& folder) {
  uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".data" || entry.path().extension() == ".dump")
      bytes += entry.file_size();
  }
  return bytes;
}

void RemovePerfMaps(const std::string& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().stem();
    if (name.starts_with("jit-")) fs::remove(fmt::format("/tmp/perf-{}.map", name.substr(4)));
  }
}

// samply cannot record without privileges, so it gets perf's recording.
Race MeasurePeers(const Workload& workload, const std::string& mode, const std::string& folder,
                  const Settings& settings) {
  constexpr uint64_t kCap = uint64_t{8} << 30;
  // A cap on address space would stop a browser, which reserves terabytes.
  const WorkloadRun run =
      RunWorkload(workload,
                  {"prlimit", fmt::format("--data={}", 2 * kCap), "perf", "record", "-q", "-k",
                   "mono", "-e", "cpu-clock:u", "-F", "1000", "-m", "1024", "--user-callchains",
                   "--call-graph", mode, "--no-buildid-cache", "--"},
                  /*is_for_peer=*/true, folder);
  const uint64_t bytes = PeerBytesIn(folder);
  const std::string data = folder + "/perf.data";
  RunOrThrow(
      {"sh", "-c",
       R"(perf script -f -i "$0" -F ip,sym,dso --no-inline --max-stack 1000 > "$0.txt" 2> "$0.log")",
       data},
      kCap);
  PrintRow("perf " + mode, JudgePerfScript(data + ".txt"), bytes, run);
  RemovePerfMaps(folder);

  const auto quietly = [&](const std::string& command) {
    return std::vector<std::string>{"sh", "-c", fmt::format(R"(exec {} > "$0.log" 2>&1)", command),
                                    data};
  };
  const Race race = RunRace(quietly("'" TRACELODE_PROGRAM R"(' report "$0")"),
                            quietly(R"(samply import --save-only -o "$0.json" "$0")"), settings);
  PrintRow("samply " + mode, JudgeSamplyProfile(data + ".json"), bytes, run);
  return race;
}

}  // namespace

void MeasureRecording(const std::string& name, const Workload& workload, const Settings& settings) {
  if (settings.runs_peers && test::RunProgram({"samply", "--version"}).status != 0) {
    throw std::runtime_error("samply is not on the PATH; install it, or use --no-peers");
  }
  const std::string folder = MakeOpenFolder();
  fmt::print("\n{:<24}{:>8}{:>9}{:>11}{:>12}  {}\n", name, "samples", "whole", "JIT named",
             "written", "recorder's CPU");

  const auto measure = [&](const std::string& tool, const std::string& program) {
    const WorkloadRun run = RunWorkload(workload, {program, "record", "--"}, /*is_for_peer=*/false,
                                        folder + "/" + tool);
    const std::string trace = fmt::format("{}/{}/trace.tlode", folder, tool);
    PrintRow(tool, JudgeTlode(trace), fs::file_size(trace), run);
  };
  measure("tracelode", TRACELODE_PROGRAM);
  if (!settings.baseline.empty()) measure("baseline", settings.baseline);

  if (settings.runs_peers) {
    const Race chains = MeasurePeers(workload, "fp", folder + "/chains", settings);
    const Race copies = MeasurePeers(workload, "dwarf,32768", folder + "/copies", settings);
    PrintRaceHeading();
    PrintRace("fp", PeerBytesIn(folder + "/chains"), "samply import", chains);
    PrintRace("dwarf", PeerBytesIn(folder + "/copies"), "samply import", copies);
  }
  if (settings.keep) {
    fmt::print("The files are in {}\n", folder);
  } else {
    fs::remove_all(folder);
  }
}

}  // namespace tracelode::bench
