#include "record/runtimes/node/node_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text/glob.h"
#include "base/text/text.h"
#include "probe/calls/node_options.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

constexpr std::string_view kMarksScript =
#include "node_marks.cjs.inc"
    ;
constexpr std::string_view kHeapScript =
#include "node_heap.cjs.inc"
    ;

using probe::kV8Flags;

// Those before the script's name, each after a space. A word after a flag may be its value.
std::string OwnFlagsIn(std::string_view command_line) {
  std::string flags;
  TakeUntil(command_line, ' ');
  for (bool may_be_value = false; !command_line.empty();) {
    const std::string_view word = TakeUntil(command_line, ' ');
    if (!word.starts_with('-') && !may_be_value) break;
    may_be_value = word.starts_with('-') && word.find('=') == std::string_view::npos;
    flags += fmt::format(" {}", word);
  }
  return flags;
}

}  // namespace

void PrepareNode(Launch& launch, std::optional<uint64_t> heap_interval) {
  std::string options(kV8Flags);
  if (MayReadOurScripts(launch)) {
    options += " --require " + QuotedWithBackslashes(launch.AddFile(
                                   std::string(probe::kMarksScriptName), kMarksScript));
    if (heap_interval) {
      options += " --require " + QuotedWithBackslashes(launch.AddFile(
                                     std::string(probe::kHeapScriptName), kHeapScript));
      launch.ReplaceVariable("TRACELODE_JS_HEAP", std::to_string(*heap_interval));
    }
  }
  launch.AddFile(std::string(probe::kMarksFileName), "");
  launch.MergeVariable("NODE_OPTIONS", options, ' ');
}

std::string NodeMarksPath(const Launch& launch) {
  return fmt::format("{}/{}", launch.folder, probe::kMarksFileName);
}

NodeTemporaryFiles NodeTemporaryFiles::Of(const Launch& launch, OsId pid,
                                          std::string_view command_line) {
  // A script may have changed the options. Those of a process that has ended are taken to be ours.
  std::string options = launch.environment.at("NODE_OPTIONS");
  const std::string environment = ReadProcFile(pid, "environ");
  for (std::string_view variables = environment; !variables.empty();) {
    std::string_view variable = TakeUntil(variables, '\0');
    if (TakePrefix(variable, "NODE_OPTIONS=")) options = variable;
  }
  const size_t ours = options.find(kV8Flags);
  if (ours == std::string::npos) return {};

  std::string asked = " " + options.erase(ours, kV8Flags.size()) + OwnFlagsIn(command_line);
  std::replace(asked.begin(), asked.end(), '_', '-');
  const auto was_asked = [&](const char* flag) { return asked.find(flag) != std::string::npos; };
  return {.has_jitdump = !was_asked(" --perf-prof"),
          .has_perf_map = !was_asked(" --perf-basic-prof"),
          .has_logs = !was_asked(" --prof") && !was_asked(" --log"),
          .lacks_scripts = options.find(probe::kMarksScriptName) == std::string::npos};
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
