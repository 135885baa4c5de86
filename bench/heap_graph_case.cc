#include <fmt/format.h>
#include <fmt/os.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {
namespace {

constexpr const char* kWriter = TRACELODE_SOURCE_DIR "/bench/heap_snapshots.mjs";
constexpr uint64_t kLinkBytes = 32;

// Node itself needs minutes and gigabytes to write these.
void WriteLinkedList(const std::string& path, uint64_t length) {
  constexpr uint64_t kNodeFields = 5;
  fmt::ostream file = fmt::output_file(path);
  file.print(
      R"({{"snapshot":{{"meta":{{"node_fields":["type","name","id","self_size","edge_count"],)"
      R"("node_types":[["synthetic","object"]],"edge_fields":["type","name_or_index","to_node"],)"
      R"("edge_types":[["property"]]}},"node_count":{},"edge_count":{}}},"nodes":[0,0,1,0,1)",
      length + 1, 2 * length);
  for (uint64_t link = 1; link <= length; ++link)
    file.print("\n,1,1,{},{},{}", 2 * link + 1, kLinkBytes, link < length ? 2 : 1);
  file.print(R"(],"edges":[0,2,{})", kNodeFields);
  for (uint64_t link = 1; link <= length; ++link) {
    if (link < length) file.print("\n,0,2,{}", (link + 1) * kNodeFields);
    file.print("\n,0,3,{}", std::max<uint64_t>(link - 1, 1) * kNodeFields);
  }
  file.print(R"(],"strings":["","Link","next","previous"]}})");
}

int64_t RetainedBy(const std::string& name, const std::string& path) {
  const nlohmann::json answer =
      nlohmann::json::parse(RunOrThrow({TRACELODE_PROGRAM, "objects", "--json", path}).out);
  for (const nlohmann::json& known : answer["classes"]) {
    if (known["name"] == name) return known["retained_bytes"];
  }
  return 0;
}

void RaceOn(const std::string& name, const std::string& path, const Settings& settings) {
  PrintRace(name, std::filesystem::file_size(path), "md5sum",
            RunRace({TRACELODE_PROGRAM, "objects", path}, {"md5sum", path}, settings));
  if (!settings.keep) std::filesystem::remove(path);
}

}  // namespace

void MeasureHeapGraph(const Settings& settings) {
  constexpr uint64_t kEntries = 500'000;
  constexpr int64_t kLeastEntryBytes = 150;
  const std::string folder = MakeOpenFolder();
  const std::string path = folder + "/map.heapsnapshot";
  const uint64_t entries = kEntries * settings.scale;
  RunOrThrow({"node", "--max-old-space-size=8000", kWriter, "map", std::to_string(entries), path});
  if (RetainedBy("Store", path) < static_cast<int64_t>(entries) * kLeastEntryBytes)
    throw std::runtime_error("wrong retained size in " + path);
  RaceOn("objects", path, settings);
  for (const uint64_t millions : {1, 10}) {
    const uint64_t length = millions * 1'000'000;
    WriteLinkedList(path, length);
    if (RetainedBy("Link", path) != static_cast<int64_t>(length * kLinkBytes))
      throw std::runtime_error("wrong retained size in " + path);
    RaceOn(fmt::format("list {}M", millions), path, settings);
  }
  if (!settings.keep) std::filesystem::remove_all(folder);
}

void CompareRetainedSizes(const Settings& settings) {
  const std::string frontend =
      TRACELODE_BENCH_FOLDER "/../peers/node_modules/chrome-devtools-frontend";
  if (!std::filesystem::exists(frontend)) return fmt::print("retained needs {}\n", frontend);
  const std::string folder = MakeOpenFolder();
  const std::string of_node = folder + "/node";
  const std::string of_page = folder + "/chromium";
  RunOrThrow({"node", kWriter, "map", "100000", of_node});
  RunOrThrow({"node", kWriter, "page", of_page});
  const std::string script = TRACELODE_SOURCE_DIR "/bench/devtools_retained.mjs";
  fmt::print("\n{}", RunOrThrow({"node", "--max-old-space-size=4000", script, TRACELODE_PROGRAM,
                                 frontend, of_node, of_page})
                         .out);
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
