#include "record/runtimes/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/system.h"
#include "base/text.h"
#include "record/linux/proc_files.h"

namespace tracelode::record {
namespace {

constexpr std::string_view kMarksScript =
#include "node_marks.inc"
    ;

// As NODE_OPTIONS wants it.
std::string QuotedForNode(std::string_view path) {
  std::string quoted = "\"";
  for (const char character : path) {
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character;
  }
  return quoted + '"';
}

}  // namespace

void PrepareNode(Launch& launch) {
  // The jitdump has times and lines, but its last names wait in a buffer that a signal loses. The
  // perf map is written at once, and also where the working folder is read-only.
  std::string options = "--perf-prof --perf-basic-prof --interpreted-frames-native-stack";
  // A Node that may not read the script would not start.
  if (!launch.HasFlag("--permission") && !launch.HasFlag("--experimental-permission")) {
    options += " --require " + QuotedForNode(launch.AddFile("marks.cjs", kMarksScript));
  }
  launch.AddFile("marks.txt", "");
  launch.MergeVariable("NODE_OPTIONS", options, ' ');
}

std::string NodeMarksPath(const Launch& launch) {
  return launch.folder + "/marks.txt";
}

NodeLitter NodeLitter::Of(const Launch& launch, OsId pid, std::string_view command_line) {
  // A script may have replaced our options by its own.
  const std::string environment = ReadProcFile(pid, "environ");
  const auto ours = launch.environment.find("NODE_OPTIONS");
  if (environment.find("NODE_OPTIONS=") != std::string::npos &&
      environment.find(ours->second) == std::string::npos) {
    return {};
  }
  std::string asked = fmt::format("{} {} ", command_line, EnvironmentValue("NODE_OPTIONS"));
  std::replace(asked.begin(), asked.end(), '_', '-');
  const auto was_asked = [&](const char* flag) { return asked.find(flag) != std::string::npos; };
  return {.has_jitdump = !was_asked("--perf-prof"),
          .has_perf_map = !was_asked("--perf-basic-prof"),
          .has_logs = !was_asked("--prof ") && !was_asked("--log ") && !was_asked("--log-all") &&
                      !was_asked("--log-code") && !was_asked("--log-deopt") &&
                      !was_asked("--log-ic") && !was_asked("--log-maps")};
}

void RemoveV8Logs(const std::string& folder, OsId pid) {
  const std::string glob = fmt::format("isolate-0x*-{}-v8.log", pid);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (MatchesGlob(entry->path().filename().native(), glob))
      std::filesystem::remove(*entry, ignored);
  }
}

}  // namespace tracelode::record
