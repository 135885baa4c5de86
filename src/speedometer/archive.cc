#include "speedometer/archive.h"

#include <fmt/core.h>

#include <ctime>

#include "base/error.h"
#include "base/io/folders.h"
#include "base/io/output.h"
#include "base/text/paths.h"
#include "base/text/text_encoding.h"
#include "base/text/units.h"
#include "base/version.h"
#include "record/machine.h"
#include "speedometer/browser.h"
#include "speedometer/cycle_json.h"

namespace tracelode::speedometer {
namespace {

using json::Member;

constexpr std::string_view kArchiveFormat = "tracelode-speedometer";
constexpr uint64_t kArchiveVersion = 1;
constexpr std::string_view kManifestName = "manifest.json";
constexpr std::string_view kUnfinishedFolder = "unfinished-cycles";

void SaveJson(const std::string& path, const json::Value& value) {
  FileOutput file(path);
  file.Write(value.dump(2, ' ', false, json::Value::error_handler_t::replace) + "\n");
  file.Commit();
}

json::Value LoadJson(const std::string& path) {
  json::Value value = json::ParseFile({path, AsUtf8(OpenSource(path))});
  if (!value.is_object()) throw Error(fmt::format("{} is damaged: it is not a JSON object", path));
  return value;
}

uint64_t NumberAt(const json::Value& object, const char* key) {
  return json::WholeNumberOf(Member(object, key)).value_or(0);
}

std::string TextAt(const json::Value& object, const char* key) {
  return std::string(json::TextOf(Member(object, key)));
}

json::Value JsonOf(const Settings& settings) {
  json::Value browsers = json::Value::array();
  for (const Browser& browser : settings.browsers) {
    browsers.push_back({{"name", browser.name},
                        {"program", browser.program},
                        {"family", browser.is_firefox ? "firefox" : "chromium"},
                        {"sandbox", browser.has_sandbox},
                        {"scored_apart", browser.is_scored_apart}});
  }
  return {{"browsers", browsers},
          {"iterations", settings.iterations},
          {"suites", settings.suites},
          {"headless", settings.is_headless},
          {"rate", settings.rate},
          {"waits", settings.has_waits},
          {"heap", settings.heap_interval ? json::Value(*settings.heap_interval) : json::Value()},
          {"vm", settings.records_vm},
          {"gecko", settings.runs_gecko_profiler},
          {"engine_events", settings.has_engine_events}};
}

Settings SettingsOf(const json::Value& object) {
  Settings settings = {.iterations = NumberAt(object, "iterations"),
                       .suites = TextsOf(Member(object, "suites")),
                       .is_headless = Member(object, "headless") == true,
                       .rate = static_cast<uint32_t>(NumberAt(object, "rate")),
                       .has_waits = Member(object, "waits") == true,
                       .heap_interval = json::WholeNumberOf(Member(object, "heap")),
                       .records_vm = Member(object, "vm") == true,
                       .runs_gecko_profiler = Member(object, "gecko") == true,
                       .has_engine_events = Member(object, "engine_events") == true};
  for (const json::Value& browser : json::Elements(Member(object, "browsers"))) {
    settings.browsers.push_back({TextAt(browser, "name"), TextAt(browser, "program"),
                                 Member(browser, "family") == "firefox",
                                 Member(browser, "sandbox") == true,
                                 Member(browser, "scored_apart") == true});
  }
  return settings;
}

bool IsUsable(const Manifest& manifest) {
  const std::vector<Browser>& browsers = manifest.settings.browsers;
  return manifest.cycles <= kMostCycles && manifest.settings.iterations > 0 && !browsers.empty() &&
         std::all_of(browsers.begin(), browsers.end(),
                     [](const Browser& browser) { return IsBrowserName(browser.name); });
}

void MoveInto(const std::string& from, const std::string& to) {
  std::error_code error;
  std::filesystem::rename(AsPath(from), AsPath(to), error);
  if (error) throw Error(fmt::format("cannot move {} to {}: {}", from, to, error.message()));
}

}  // namespace

bool Archive::IsAt(const std::string& folder) {
  return IsRegularFile(Archive(folder).PathOf(kManifestName));
}

Archive Archive::Create(const std::string& folder, const Settings& settings) {
  if (IsFolder(folder) && !ListFolder(folder).empty()) {
    throw Error(fmt::format("{} is not empty; name a new folder{}", folder,
                            IsAt(folder) ? ", or go on with --resume" : ""));
  }
  Archive archive(folder);
  archive.manifest_ = {std::string(kVersion), FormatUtc(std::time(nullptr), 0),
                       record::DescribeMachine(), settings};
  return archive;
}

Archive Archive::Open(const std::string& folder) {
  if (!IsAt(folder)) throw Error(fmt::format("{} has no {}", folder, kManifestName));
  Archive archive(folder);
  const std::string path = archive.PathOf(kManifestName);
  const json::Value file = LoadJson(path);
  if (TextAt(file, "format") != kArchiveFormat) {
    throw Error(fmt::format("{} is not that of a Speedometer run", path));
  }
  if (NumberAt(file, "version") > kArchiveVersion) {
    throw Error(fmt::format("{} was written by a later Tracelode; upgrade to read it", folder));
  }
  const json::Value& machine = Member(file, "machine");
  Manifest& manifest = archive.manifest_;
  manifest = {TextAt(file, "tracelode"),
              TextAt(file, "started_at"),
              {TextAt(machine, "system"), TextAt(machine, "processor"), NumberAt(machine, "cpus"),
               NumberAt(machine, "memory_bytes")},
              SettingsOf(Member(file, "settings")),
              NumberAt(file, "cycles"),
              static_cast<uint16_t>(NumberAt(file, "port"))};
  for (const json::Value& failure : json::Elements(Member(file, "failures"))) {
    manifest.failures.push_back(
        {TextAt(failure, "browser"), NumberAt(failure, "cycle"), TextAt(failure, "reason")});
  }
  if (!IsUsable(manifest)) throw Error(fmt::format("{} is damaged: its settings are wrong", path));
  return archive;
}

void Archive::SaveManifest() const {
  json::Value failures = json::Value::array();
  for (const auto& [browser, cycle, reason] : manifest_.failures) {
    failures.push_back({{"browser", browser}, {"cycle", cycle}, {"reason", reason}});
  }
  json::Value ran = json::Value::object();
  for (const Browser& browser : manifest_.settings.browsers) {
    const std::vector<CycleResult> cycles = ReadCycles(browser);
    if (cycles.empty()) continue;
    const CycleResult& first = cycles.front();
    ran[browser.name] = {{"finished_cycles", cycles.size()},
                         {"version", first.version},
                         {"benchmark", first.benchmark},
                         {"command", first.command},
                         {"recorder_additions", first.recorder_additions}};
  }
  const record::Machine& machine = manifest_.machine;
  MakeFolders(folder_);
  SaveJson(PathOf(kManifestName), {{"format", kArchiveFormat},
                                   {"version", kArchiveVersion},
                                   {"tracelode", manifest_.written_by},
                                   {"started_at", manifest_.started_at},
                                   {"machine",
                                    {{"system", machine.system},
                                     {"processor", machine.processor},
                                     {"cpus", machine.cpu_count},
                                     {"memory_bytes", machine.memory_bytes}}},
                                   {"settings", JsonOf(manifest_.settings)},
                                   {"cycles", manifest_.cycles},
                                   {"port", manifest_.port},
                                   {"browsers", ran},
                                   {"failures", failures}});
}

void Archive::RemoveIfUnused() const {
  const std::vector<Browser>& browsers = manifest_.settings.browsers;
  const auto has_run = [&](const Browser& browser) { return IsFolder(PathOf(browser.name)); };
  if (!manifest_.failures.empty() || std::any_of(browsers.begin(), browsers.end(), has_run)) return;
  RemoveTree(PathOf(kUnfinishedFolder));
  RemoveTree(PathOf(kManifestName));
}

void Archive::CheckSameSettings(const Settings& settings) const {
  const json::Value before = JsonOf(manifest_.settings);
  const json::Value now = JsonOf(settings);
  for (const auto& [key, value] : before.items()) {
    if (value == now[key]) continue;
    throw UsageError(fmt::format(
        "{} was begun with other settings ({}: {}); give the same ones to resume it", folder_, key,
        value.dump(-1, ' ', false, json::Value::error_handler_t::replace)));
  }
}

std::string Archive::PathOf(std::string_view name) const {
  return PathText(AsPath(folder_) / AsPath(name));
}

std::string Archive::CyclePath(const Browser& browser, uint64_t cycle,
                               std::string_view ending) const {
  return PathOf(fmt::format("{}/cycle-{:04}{}", browser.name, cycle, ending));
}

std::string Archive::TracePath(const Browser& browser, uint64_t cycle) const {
  return CyclePath(browser, cycle, ".tlode");
}

std::string Archive::UnfinishedPath(const Browser& browser, uint64_t cycle,
                                    std::string_view ending) const {
  MakeFolders(PathOf(kUnfinishedFolder));
  return PathOf(fmt::format("{}/{}-{:04}{}", kUnfinishedFolder, browser.name, cycle, ending));
}

bool Archive::Has(const Browser& browser, uint64_t cycle) const {
  return IsRegularFile(TracePath(browser, cycle)) &&
         IsRegularFile(CyclePath(browser, cycle, ".json"));
}

void Archive::AddCycle(const Browser& browser, const CycleResult& result) const {
  json::Value metrics = json::Value::array();
  for (const auto& [name, unit, values] : result.metrics) {
    metrics.push_back({{"name", name}, {"unit", unit}, {"values", values}});
  }
  MakeFolders(PathOf(browser.name));
  SaveJson(CyclePath(browser, result.number, ".json"),
           {{"benchmark", result.benchmark},
            {"version", result.version},
            {"user_agent", result.user_agent},
            {"window", result.window},
            {"shown_score", result.shown_score},
            {"metrics", metrics},
            {"profiled_score",
             result.profiled_score ? json::Value(*result.profiled_score) : json::Value()},
            {"command", result.command},
            {"recorder_additions", result.recorder_additions},
            {"scored_intervals", result.scored_intervals},
            {"missing_intervals", result.missing_intervals},
            {"inexact_intervals", result.inexact_intervals},
            {"clock_error_ns", result.clock_error}});
  // The trace goes last, since it makes the cycle count.
  for (const std::string_view ending : {".log", ".tlode"}) {
    MoveInto(UnfinishedPath(browser, result.number, ending),
             CyclePath(browser, result.number, ending));
  }
  std::error_code not_empty;
  std::filesystem::remove(AsPath(PathOf(kUnfinishedFolder)), not_empty);
}

std::vector<CycleResult> Archive::ReadCycles(const Browser& browser) const {
  std::vector<CycleResult> cycles;
  for (uint64_t cycle = 1; cycle <= manifest_.cycles; ++cycle) {
    if (!Has(browser, cycle)) continue;
    const std::string path = CyclePath(browser, cycle, ".json");
    const std::vector<uint8_t> text = AsUtf8(OpenSource(path))->Read(0, json::kLargestText);
    cycles.push_back(ReadCycleResult(json::Parse(AsText(text))));
    cycles.back().number = cycle;
    if (cycles.back().Find(kScoreMetric) == nullptr) {
      throw Error(fmt::format("{} is damaged; remove it, and --resume runs it again", path));
    }
  }
  return cycles;
}

}  // namespace tracelode::speedometer
