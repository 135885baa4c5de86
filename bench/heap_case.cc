#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {
namespace {

using Words = std::vector<std::string>;

struct Contender {
  std::string name;
  Words prefix;
  bool is_peer = false;
  std::vector<double> cpu_seconds;
  uint64_t output_bytes = 0;
};

const std::string& Folder() {
  static const std::string kFolder = TRACELODE_BENCH_FOLDER "/heap";
  return kFolder;
}

// Naming the frames afterwards takes the same time however long the recording is.
Contender Ours(const std::string& name, const std::string& option) {
  return {name,
          {TRACELODE_PROGRAM, "record", option, "--no-symbols", "-o", Folder() + "/" + name, "--"}};
}

Contender Heaptrack() {
  return {"heaptrack", {"heaptrack", "-o", Folder() + "/heaptrack"}, /*is_peer=*/true};
}

// The CPU time of each contender's whole process tree, against the program alone.
void RaceOn(const std::string& title, const Words& program, std::vector<Contender> contenders,
            const Settings& settings) {
  if (!settings.runs_peers) std::erase_if(contenders, std::mem_fn(&Contender::is_peer));
  contenders.insert(contenders.begin(), {"alone"});
  for (uint64_t run = 0; run < settings.runs; ++run) {
    for (Contender& contender : contenders) {
      // It is slow, and far from any other.
      if (contender.is_peer && run > 0) continue;
      Words command = contender.prefix;
      command.insert(command.end(), program.begin(), program.end());
      contender.cpu_seconds.push_back(
          RunOrThrow(Quietly(command), contender.is_peer ? kPeerMemoryCap : 0).cpu_seconds);
    }
  }

  for (Contender& contender : contenders) {
    for (const auto& file : std::filesystem::directory_iterator(Folder())) {
      if (file.path().stem() == contender.name) contender.output_bytes = file.file_size();
    }
    fmt::print("{:<24}{:<11}{:>8.2f}{:>9.2f}{:>9.1f}\n", title, contender.name,
               Median(contender.cpu_seconds),
               Median(contender.cpu_seconds) / Median(contenders.front().cpu_seconds),
               static_cast<double>(contender.output_bytes) / 1e6);
  }
}

// The program allocates 136 bytes a pair on average.
void CheckTotal(const std::string& name, uint64_t pairs) {
  const auto report = nlohmann::json::parse(
      RunOrThrow(Quietly({TRACELODE_PROGRAM, "report", Folder() + "/" + name, "--metric",
                          "heap-total", "--json", "--no-symbols"}))
          .out);
  const double expected = 136 * static_cast<double>(pairs);
  if (std::abs(report["total"].get<double>() - expected) >
      expected / 1000 + 2 * report["total_error"].get<double>()) {
    throw std::runtime_error(
        fmt::format("{} holds {} bytes, not {}", name, report["total"].dump(), expected));
  }
}

}  // namespace

void MeasureHeap(const Settings& settings) {
  const uint64_t pairs = 20'000'000 * settings.scale;
  std::filesystem::remove_all(Folder());
  std::filesystem::create_directories(Folder());
  fmt::print("\n{:<24}{:<11}{:>8}{:>9}{:>9}\n", "Program", "Profiler", "CPU s", "× alone",
             "File MB");

  for (const bool has_pointers : {true, false}) {
    const std::string program =
        TRACELODE_RECORDED_PROGRAMS +
        std::string(has_pointers ? "/allocations_with_pointers" : "/allocations");
    // heaptrack runs out of memory on the 241 sizes of the tests.
    RaceOn(has_pointers ? "pairs, frame pointers" : "pairs, unwind tables",
           {program, "pairs", std::to_string(pairs)},
           {Ours("sampled", "--heap"), Ours("all", "--heap=all"), Heaptrack()}, settings);
    CheckTotal("sampled", pairs);
    CheckTotal("all", pairs);
  }

  const std::string source = Folder() + "/source.cc";
  std::ofstream(source) << "#include <regex>\nbool Matches(const char* text) {\n"
                           "  return std::regex_match(text, std::regex(\"a+b*\"));\n}\n";
  RaceOn("g++ -O1 on <regex>", {"g++", "-O1", "-S", "-o", "/dev/null", source},
         {Ours("sampled", "--heap"), Ours("all", "--heap=all")}, settings);
  if (!settings.keep) std::filesystem::remove_all(Folder());
}

}  // namespace tracelode::bench
