#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "cases.h"
#include "support/etl/scenario.h"

namespace tracelode::bench {
namespace {

using Words = std::vector<std::string>;

// One process reserves, commits, decommits and releases at random, among 100,000 places and from
// 1,000 stacks. Returns the bytes that are reserved at the end.
uint64_t WriteVmTrace(uint64_t operations, const std::string& path) {
  constexpr uint64_t kPlaces = 100'000;
  constexpr uint64_t kSize = 0x10000;
  std::ofstream file(path, std::ios::binary);
  test::ScenarioWriter scenario(test::ScenarioLine("session cpus=1 buffer=65536"),
                                [&](const std::string& buffer) { file << buffer; });
  file << scenario.writer().HeaderBuffer();
  for (const char* line : {"0s process.start pid=100 name=app.exe", "0s thread.start pid=100 tid=1",
                           "0s image.load pid=100 base=0x400000 size=0x100000 path=app.exe"}) {
    scenario.Write(test::ScenarioLine(line));
  }

  std::mt19937_64 random(1);
  std::vector<bool> is_reserved(kPlaces);
  for (uint64_t step = 1; step <= operations; ++step) {
    const uint64_t place = random() % kPlaces;
    const uint32_t flags =
        is_reserved[place] ? std::array{0x1000, 0x1000, 0x4000, 0x8000}[random() % 4] : 0x2000;
    const bool is_whole = flags == 0x2000 || flags == 0x8000;
    is_reserved[place] = flags != 0x8000;
    const int64_t ticks = scenario.Ticks(static_cast<int64_t>(step) * 1000);
    const auto add = [&](uint8_t group, uint8_t opcode, const test::ByteWriter& payload) {
      scenario.writer().Add(0, test::Encode({.header = test::HeaderKind::kSystem,
                                             .ticks = ticks,
                                             .pid = 100,
                                             .tid = 1,
                                             .group = group,
                                             .opcode = opcode,
                                             .version = 2,
                                             .payload = payload.bytes()}));
    };
    add(0x02, flags < 0x4000 ? 98 : 99,
        test::ByteWriter()
            .U64(0x10000000 + place * 2 * kSize + (is_whole ? 0 : random() % 8 * 0x1000))
            .U64(is_whole ? kSize : kSize / 2)
            .U32(100)
            .U32(flags));
    if (flags < 0x4000)
      add(0x18, 32,
          test::ByteWriter()
              .U64(ticks)
              .U32(100)
              .U32(1)
              .U64(0x400100 + random() % 1000)
              .U64(0x400010));
  }
  scenario.writer().FlushAll();
  file.seekp(0) << scenario.writer().HeaderBuffer();
  return std::count(is_reserved.begin(), is_reserved.end(), true) * kSize;
}

// The medians of commands that take turns.
std::vector<test::Finished> Medians(const std::vector<Words>& commands, const Settings& settings) {
  std::vector<std::vector<test::Finished>> runs(commands.size());
  for (uint64_t run = 0; run < settings.runs; ++run) {
    for (size_t i = 0; i < commands.size(); ++i)
      runs[i].push_back(RunOrThrow(Quietly(commands[i])));
  }
  std::vector<test::Finished> medians;
  for (std::vector<test::Finished>& own : runs) {
    std::sort(own.begin(), own.end(),
              [](const auto& a, const auto& b) { return a.cpu_seconds < b.cpu_seconds; });
    medians.push_back(own[own.size() / 2]);
  }
  return medians;
}

void MeasureAnalysis(const std::string& folder, const Settings& settings) {
  const std::array<uint64_t, 2> operations = {1'000'000 * settings.scale,
                                              10'000'000 * settings.scale};
  std::vector<Words> commands;
  std::vector<uint64_t> reserved;
  for (const uint64_t count : operations) {
    const std::string path = fmt::format("{}/{}.etl", folder, count);
    reserved.push_back(WriteVmTrace(count, path));
    commands.push_back(
        {TRACELODE_PROGRAM, "address-space", path, "--json", "--limit", "10", "--no-symbols"});
  }
  const std::vector<test::Finished> medians = Medians(commands, settings);
  for (size_t i = 0; i < medians.size(); ++i) {
    if (nlohmann::json::parse(medians[i].out)["processes"].at(0)["reserved"] != reserved[i]) {
      throw std::runtime_error("address-space has the wrong total");
    }
    fmt::print("address-space, {:>9} operations: {:>6.2f} s, {:>5.1f} × the first, {:>5} MB\n",
               operations[i], medians[i].wall_seconds,
               medians[i].wall_seconds / medians.front().wall_seconds,
               medians[i].peak_resident_bytes / 1'000'000);
  }
}

void MeasureCallCost(const std::string& folder, const Settings& settings) {
  const uint64_t calls = 1'000'000 * settings.scale;
  const Words program = {TRACELODE_RECORDED_PROGRAMS "/mappings", "loop", std::to_string(calls)};
  const std::string output = folder + "/calls.tlode";
  std::vector<Words> prefixes = {{}};
  // Without these capabilities, root gets the probe.
  if (geteuid() == 0) prefixes.push_back({"setpriv", "--bounding-set=-perfmon,-sys_admin"});
  for (Words command : prefixes) {
    command.insert(command.end(), {TRACELODE_PROGRAM, "record", "--vm", "--no-cpu", "--no-symbols",
                                   "-o", output, "--"});
    command.insert(command.end(), program.begin(), program.end());
    const std::vector<test::Finished> medians = Medians({program, command}, settings);
    const auto info = nlohmann::json::parse(
        RunOrThrow({TRACELODE_PROGRAM, "info", output, "--json", "--no-symbols"}).out);
    if (info["vm_events"] < calls) throw std::runtime_error("the recording lacks calls");
    uint64_t without_stack = 0;
    for (const auto& problem : info["problems"]) {
      if (problem["kind"] == "vm_calls_without_stack") without_stack = problem["count"];
    }
    const double microseconds = 1e6 / static_cast<double>(calls);
    fmt::print(
        "record --vm, {:<11}: {:.2f} µs of CPU more for a call that takes {:.2f} µs; {} of {} "
        "without a stack\n",
        info["vm_source"].get<std::string>(),
        (medians[1].cpu_seconds - medians[0].cpu_seconds) * microseconds,
        medians[0].cpu_seconds * microseconds, without_stack, calls);
  }
}

}  // namespace

void MeasureVirtualMemory(const Settings& settings) {
  const std::string folder = TRACELODE_BENCH_FOLDER "/vm";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  fmt::print("\n");
  MeasureCallCost(folder, settings);
  MeasureAnalysis(folder, settings);
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
