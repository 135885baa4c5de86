#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"
#include "support/programs/running_viewer.h"

namespace tracelode::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// What the page asks when the selection changes.
struct View {
  std::string name;
  std::vector<std::string> questions;
};

const std::vector<View> kViews = {
    {"flame graph",
     {"changes?", "digest?", "tree?parts=1500&", "scripts?", "tree?up=1&parts=100&"}},
    {"call tree", {"changes?", "digest?", "tree?parts=200&", "scripts?", "tree?up=1&parts=100&"}},
    {"inverted",
     {"changes?", "digest?", "tree?up=1&parts=200&", "scripts?", "tree?up=1&parts=100&"}},
    {"functions",
     {"changes?", "digest?", "functions?limit=300&", "scripts?", "tree?up=1&parts=100&"}}};

// No two have the same start, so none can be answered from memory.
double TimeSelections(const test::RunningViewer& viewer, const View& view, int64_t length,
                      const Settings& settings) {
  static int64_t from = 0;
  std::vector<double> seconds;
  for (uint64_t run = 0; run < settings.runs; ++run) {
    from += 100'000;
    const Clock::time_point start = Clock::now();
    for (const std::string& question : view.questions) {
      viewer.Ask(fmt::format("{}from={}&to={}", question, from, from + length));
    }
    seconds.push_back(SecondsSince(start));
  }
  return Median(seconds);
}

// Each pan is to another time, so none can be answered from memory.
double TimePans(const test::RunningViewer& viewer, const Json& overview, int64_t length,
                const Settings& settings) {
  const std::string thread = overview["processes"][0]["threads"][0]["id"].dump();
  return TimeSelections(viewer, {"", {fmt::format("chart?thread={}&buckets=1200&", thread)}},
                        length, settings);
}

double TimeTracks(const test::RunningViewer& viewer, const Json& overview) {
  std::string processes;
  std::string threads;
  for (const Json& process : overview["processes"]) {
    processes += process["id"].dump() + ",";
    for (const Json& thread : process["threads"]) threads += thread["id"].dump() + ",";
  }
  const Clock::time_point start = Clock::now();
  viewer.Ask(fmt::format("timeline?buckets=1000&processes={}&threads={}", processes, threads));
  return SecondsSince(start);
}

void CheckFunctions(const test::RunningViewer& viewer, const TraceTruth& truth) {
  std::map<std::string, int64_t> shown;
  const Json answer = Json::parse(viewer.Ask("functions?limit=100000"));
  for (const Json& function : answer["functions"]) {
    if (!function.contains("module") && function["self"][0] != 0)
      shown[function["name"]] = function["self"][0];
  }
  if (shown != truth.self_samples_by_jit_function) {
    throw std::runtime_error("the viewer's functions differ from what the generator wrote");
  }
}

}  // namespace

void MeasureViewer(const Settings& settings) {
  TraceShape shape;
  shape.samples *= settings.scale;
  const std::string path = TRACELODE_BENCH_FOLDER "/standard.etl";
  const TraceTruth truth = WriteLargeTrace(shape, path);
  RunOrThrow({"sync", path});

  std::optional<test::RunningViewer> viewer;
  std::vector<double> loads;
  for (uint64_t run = 0; run < settings.runs; ++run) {
    viewer.reset();
    const Clock::time_point start = Clock::now();
    viewer.emplace(std::vector<std::string>{TRACELODE_PROGRAM, "view", path, "--no-open"},
                   TRACELODE_BENCH_FOLDER);
    viewer->Ask("overview");
    for (const std::string& question : kViews.front().questions) viewer->Ask(question);
    loads.push_back(SecondsSince(start));
  }
  const double load = Median(loads);
  const auto as_cell = [&](double seconds) {
    return fmt::format("{:4.0f} ms {:5.3f}", 1000 * seconds, seconds / load);
  };

  const Json overview = Json::parse(viewer->Ask("overview"));
  const int64_t whole = overview["to"];
  fmt::print("viewer: {:.2f} s to the first flame graph. Other times are also a share of that.\n",
             load);
  fmt::print("{:<12} {:>13}  {:>13}  {:>13}\n", "selected", "1%", "10%", "all");
  for (const View& view : kViews) {
    fmt::print("{:<12}", view.name);
    for (const int64_t length : {whole / 100, whole / 10, whole}) {
      fmt::print(" {} ", as_cell(TimeSelections(*viewer, view, length, settings)));
    }
    fmt::print("\n");
  }
  fmt::print("{:<12}", "flame chart");
  for (const int64_t length : {whole / 100, whole / 10, whole})
    fmt::print(" {} ", as_cell(TimePans(*viewer, overview, length, settings)));
  fmt::print("\n");
  fmt::print("{:<42} {}\n", "all tracks", as_cell(TimeTracks(*viewer, overview)));
  CheckFunctions(*viewer, truth);
  if (!settings.keep) std::filesystem::remove(path);
}

}  // namespace tracelode::bench
