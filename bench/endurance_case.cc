#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.h"
#include "support/programs/background_program.h"
#include "support/record/browsers.h"

namespace tracelode::bench {
namespace {

// In place of saying that it is done, the page starts again. Each start leaves a numbered mark.
constexpr const char* kEndlessPage = R"(
  sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
  performance.mark('load ' + sessionStorage.loads);
  fetch = async () => location.reload();)";

struct Megabytes {
  double resident = 0;
  double own = 0;  // Without mapped files, and the buffers that it shares with the browser.
};

Megabytes MostInAMinute(pid_t pid) {
  const double page = static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
  Megabytes most;
  for (int second = 0; second < 60; ++second) {
    sleep(1);
    double size = 0;
    double resident = 0;
    double shared = 0;
    std::ifstream(fmt::format("/proc/{}/statm", pid)) >> size >> resident >> shared;
    most = {std::max(most.resident, resident * page),
            std::max(most.own, (resident - shared) * page)};
  }
  return most;
}

nlohmann::json Ask(std::vector<std::string> words, const std::string& trace) {
  words.insert(words.begin(), TRACELODE_PROGRAM);
  words.insert(words.end(), {trace, "--json", "--no-symbols"});
  return nlohmann::json::parse(RunOrThrow(Quietly(words)).out);
}

void CheckAndDescribe(const std::string& trace) {
  const nlohmann::json marks = Ask({"sql",
                                    "SELECT count(*), max(CAST(substr(name, 6) AS INT)) FROM "
                                    "markers WHERE name LIKE 'load %'"},
                                   trace)["rows"]
                                   .at(0);
  const nlohmann::json info = Ask({"info"}, trace);
  fmt::print("{} samples; the marks of {} of {} page loads\n", info["samples"].dump(),
             marks[0].dump(), marks[1].dump());
  for (const nlohmann::json& problem : info["problems"])
    fmt::print("  {} {}\n", problem["kind"].get<std::string>(), problem["count"].dump());
  if (marks[0] != marks[1] && info["problems"].dump().find("_jit_names") == std::string::npos)
    throw std::runtime_error("marks are missing, and no problem says so");
}

}  // namespace

void MeasureEndurance(const Settings& settings) {
  const std::string folder =
      std::filesystem::temp_directory_path() / fmt::format("tracelode-endurance-{}", getpid());
  const std::string trace = folder + "/trace.tlode";
  const test::PageServer server(TRACELODE_SOURCE_DIR "/bench/pages", kEndlessPage);
  std::vector<std::string> command = {TRACELODE_PROGRAM, "record", "--heap", "--vm"};
  // Root's tracepoints see much more than the probe does.
  if (geteuid() == 0) command.insert(command.end(), {"--user", "nobody"});
  command.emplace_back("--");
  for (std::string& word : test::ChromiumCommand(server.UrlOf("index.html?depth=4")))
    command.push_back(std::move(word));

  test::BackgroundProgram recorder(command, folder, folder + "/log", test::RunAs::kThisUser);
  fmt::print("{:>6}{:>12}{:>12}{:>10}\n", "minute", "resident", "its own", "file");
  for (uint64_t minute = 1; minute <= 10 * settings.scale; ++minute) {
    const Megabytes most = MostInAMinute(recorder.pid());
    if (recorder.HasEnded())
      throw std::runtime_error("the recording ended early; see " + folder + "/log");
    fmt::print("{:>6}{:>9.0f} MB{:>9.0f} MB{:>7.1f} MB\n", minute, most.resident, most.own,
               static_cast<double>(std::filesystem::file_size(trace)) / 1e6);
    static_cast<void>(std::fflush(stdout));
  }
  kill(recorder.pid(), SIGINT);
  recorder.Wait();
  CheckAndDescribe(trace);
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
