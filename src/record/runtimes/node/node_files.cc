#include "record/runtimes/node/node_files.h"

#include <fmt/core.h>

#include "base/text/text.h"
#include "probe/calls/node_options.h"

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

std::string PrepareNode(Launch& launch, std::optional<uint64_t> heap_interval) {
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
  return options;
}

std::string NodeMarksPath(const Launch& launch) {
  return fmt::format("{}/{}", launch.folder, probe::kMarksFileName);
}

void ClaimNodeFiles(const ProcessLaunch& process, TemporaryFiles& files) {
  // A script may have changed the options.
  std::string options = process.Variable("NODE_OPTIONS");
  const size_t ours = options.find(kV8Flags);
  if (ours == std::string::npos) return;
  files = TemporaryFiles::OfV8Unless(options.erase(ours, kV8Flags.size()) +
                                     OwnFlagsIn(process.command_line));
  files.lacks_node_scripts = options.find(probe::kMarksScriptName) == std::string::npos;
}

}  // namespace tracelode::record
