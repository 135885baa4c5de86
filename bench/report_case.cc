#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {
namespace {

// A fast report is worth nothing unless it is right.
void CheckReport(const std::string& path, const TraceShape& shape, const TraceTruth& truth) {
  const auto report = nlohmann::json::parse(
      RunOrThrow({TRACELODE_PROGRAM, "report", path, "--json", "--no-symbols"}).out);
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

}  // namespace

void MeasureReport(const std::string& name, TraceShape shape, const Settings& settings) {
  shape.samples *= settings.scale;
  const std::string path = fmt::format("{}/{}.etl", TRACELODE_BENCH_FOLDER, name);
  const TraceTruth truth = WriteLargeTrace(shape, path);
  // Writing the file back must not compete with the runs.
  RunOrThrow({"sync", path});

  // Each run would say that the generated modules have no symbols.
  const Race race =
      RunRace({"sh", "-c", R"(exec "$0" report "$1" 2>/dev/null)", TRACELODE_PROGRAM, path},
              {"md5sum", path}, settings);
  CheckReport(path, shape, truth);
  if (!settings.keep) std::filesystem::remove(path);
  PrintRace(name, truth.bytes, "md5sum", race);
}

void MeasureSavedTrace(const Settings& settings) {
  TraceShape shape;
  shape.samples *= settings.scale;
  const std::string etl = TRACELODE_BENCH_FOLDER "/saved.etl";
  const std::string saved = TRACELODE_BENCH_FOLDER "/saved.tlode";
  const TraceTruth truth = WriteLargeTrace(shape, etl);
  RunOrThrow(Quietly(
      {TRACELODE_PROGRAM, "export", etl, "--format", "tlode", "--no-symbols", "-o", saved}));
  RunOrThrow({"sync", etl});
  const Race race = RunRace(Quietly({TRACELODE_PROGRAM, "report", saved}),
                            Quietly({TRACELODE_PROGRAM, "report", etl}), settings);
  CheckReport(saved, shape, truth);
  PrintRace("saved", std::filesystem::file_size(saved), "its .etl", race);
  if (settings.keep) return;
  std::filesystem::remove(etl);
  std::filesystem::remove(saved);
}

}  // namespace tracelode::bench
