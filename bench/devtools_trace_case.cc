#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {

void MeasureDevToolsTrace(const Settings& settings) {
  const std::string script = TRACELODE_SOURCE_DIR "/bench/devtools_trace.mjs";
  const std::string folder = MakeOpenFolder();
  const std::string path = folder + "/trace.json";
  const std::string bytes = std::to_string(100'000'000 * settings.scale);
  const uint64_t samples = std::stoull(RunOrThrow({"node", script, "record", path, bytes}).out);
  const nlohmann::json info =
      nlohmann::json::parse(RunOrThrow({TRACELODE_PROGRAM, "info", "--json", path}).out);
  if (info["samples"] != samples) throw std::runtime_error("wrong samples in " + path);

  PrintRace("devtools-trace", std::filesystem::file_size(path), "DevTools",
            RunRace(Quietly({TRACELODE_PROGRAM, "report", path}),
                    {"node", "--max-old-space-size=3000", script, "load", path}, settings));
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
