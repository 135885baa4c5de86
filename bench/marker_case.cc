#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {

void MeasureMarkers(const Settings& settings) {
  constexpr uint64_t kBurst = 20'000;
  const uint64_t bursts = 10 * settings.runs;
  const uint64_t unbroken = 5'000'000 * settings.scale;
  const std::string output = TRACELODE_BENCH_FOLDER "/markers.tlode";
  const std::vector<std::string> program = {TRACELODE_MARKER_LOOP, std::to_string(kBurst),
                                            std::to_string(bursts), std::to_string(unbroken)};
  std::vector<std::string> recorded = {
      TRACELODE_PROGRAM, "record", "--no-cpu", "--no-symbols", "-o", output, "--"};
  recorded.insert(recorded.end(), program.begin(), program.end());

  fmt::print("\n{:<10}{:>12}{:>12}{:>16}{:>16}\n", "ns a call", "empty call", "marker",
             "with 2 fields", "without pause");
  for (const auto& [state, command] : {std::pair("off", program), std::pair("on", recorded)}) {
    const std::vector<double> times = nlohmann::json::parse(RunOrThrow(Quietly(command)).out);
    fmt::print("{:<10}{:>12.2f}{:>12.2f}{:>16.2f}{:>16.2f}\n", state, times.at(0), times.at(1),
               times.at(2), times.at(3));
  }
  const uint64_t count = nlohmann::json::parse(
      RunOrThrow({TRACELODE_PROGRAM, "sql", "SELECT count(*) FROM markers", output, "--json"})
          .out)["rows"][0][0];
  if (count != 2 * kBurst * bursts + unbroken)
    throw std::runtime_error("the recording lacks markers");
  if (!settings.keep) std::filesystem::remove(output);
}

}  // namespace tracelode::bench
