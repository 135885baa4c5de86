#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "cases.h"

namespace tracelode::bench {
namespace {

constexpr uint64_t kFunctions = 5000;
constexpr uint64_t kChildren = 3;

// A balanced tree, in which node N has the children 3N+1 to 3N+3. Returns how many samples are in
// function 0.
uint64_t WriteCpuProfile(const std::string& path, uint64_t nodes, uint64_t samples) {
  std::ofstream file(path);
  file << R"json({"nodes":[{"id":0,"callFrame":{"functionName":"(root)"},"children":[1,2,3]})json";
  for (uint64_t id = 1; id < nodes; ++id) {
    std::string children;
    for (uint64_t child = kChildren * id + 1; child <= kChildren * (id + 1) && child < nodes;
         ++child)
      children += fmt::format("{}{}", children.empty() ? "" : ",", child);
    file << fmt::format(
        R"(,{{"id":{0},"callFrame":{{"functionName":"function{1}","scriptId":"{2}",)"
        R"("url":"file:///srv/app/node_modules/package{2}/lib/index.js","lineNumber":{1},)"
        R"("columnNumber":4}},"hitCount":5,"children":[{3}]}})",
        id, id % kFunctions, id % kFunctions / 50 + 1, children);
  }
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): each run has the same file.
  uint64_t in_first_function = 0;
  file << R"(],"startTime":0,"samples":[)";
  for (uint64_t sample = 0; sample < samples; ++sample) {
    const uint64_t id = 1 + random() % (nodes - 1);
    in_first_function += id % kFunctions == 0 ? 1 : 0;
    file << (sample == 0 ? "" : ",") << id;
  }
  file << R"(],"timeDeltas":[1000)";
  for (uint64_t sample = 1; sample < samples; ++sample) file << ",1000";
  file << "]}";
  return in_first_function;
}

}  // namespace

void MeasureCpuProfile(const Settings& settings) {
  const std::string folder = MakeOpenFolder();
  const std::string path = folder + "/large.cpuprofile";
  const uint64_t expected =
      WriteCpuProfile(path, 200'000 * settings.scale, 1'000'000 * settings.scale);
  const std::string query =
      "SELECT count(*) FROM samples JOIN stacks s ON s.id = stack_id "
      "JOIN functions f ON f.id = function_id WHERE name = 'function0'";
  const nlohmann::json answer =
      nlohmann::json::parse(RunOrThrow({TRACELODE_PROGRAM, "sql", "--json", query, path}).out);
  if (answer["rows"][0][0] != expected) throw std::runtime_error("wrong samples in " + path);

  const std::vector<std::string> ours = {TRACELODE_PROGRAM, "info", path};
  const uint64_t size = std::filesystem::file_size(path);
  PrintRace("cpuprofile", size, "md5sum", RunRace(ours, {"md5sum", path}, settings));
  if (!settings.baseline.empty())
    PrintRace("cpuprofile", size, "baseline",
              RunRace(ours, {settings.baseline, "info", path}, settings));
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
