#include "record/runtimes/node/node_etw.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/runtimes/node/node_scripts.h"

namespace tracelode::record {
namespace {

// The scripts stay installed, since a process may start a Node after the recording has ended.
std::string PreloadScripts(const RecordRequest& request, const std::string& scripts_folder,
                           Launch& launch) {
  const auto preload = [&](std::string_view name) {
    return " --require " + QuotedWithBackslashes(PathText(AsPath(scripts_folder) / name));
  };
  launch.AddFile("marks.txt", "");
  launch.environment["TRACELODE_FOLDER"] = launch.folder;
  if (!request.heap_interval) return preload("marks.cjs");
  launch.ReplaceVariable("TRACELODE_JS_HEAP",
                         std::to_string(RuntimeHeapInterval(*request.heap_interval)));
  return preload("marks.cjs") + preload("heap.cjs");
}

// Under --permission, Node refuses our --require and exits.
bool BatchFileAsksForPermission(const std::string& program) {
  constexpr uint64_t kLargestBatchFile = 1 << 20;
  const SharedSource file = IsBatchFile(program) ? TryOpenFile(program) : nullptr;
  return file &&
         AsText(file->Read(0, kLargestBatchFile)).find("-permission") != std::string_view::npos;
}

}  // namespace

bool IsBatchFile(std::string_view path) {
  const std::string lower = AsciiLower(path);
  return lower.ends_with(".cmd") || lower.ends_with(".bat");
}

bool IsNodeProgram(std::string_view path) {
  return AsciiLower(BaseName(path)) == "node.exe";
}

void PrepareNodeForEtw(const RecordRequest& request, const NodeSupport& support, Launch& launch) {
  if (!request.url_filters.empty()) {
    throw UsageError(
        "--url-filter is for browsers, and would leave Node's code without names; if the command "
        "is or starts another runtime, name that with --runtime, or give --runtime none");
  }
  const bool is_node = IsNodeProgram(launch.program);
  const bool all_take_flag = support.command_takes_etw_flag && support.node_on_path_takes_etw_flag;
  if (is_node) {
    // NODE_OPTIONS refuses these. V8 reports neither the code that a collection moves, nor the copy
    // of its builtins that short calls go to.
    launch.AddFlags({"--no-compact-code-space", "--no-short-builtin-calls"});
    if (!all_take_flag) {
      launch.AddFlags({support.command_takes_etw_flag ? std::string(kNodeEtwFlag)
                                                      : "--enable-system-instrumentation"});
    }
  }
  std::string options = "--interpreted-frames-native-stack";
  if (all_take_flag) options = fmt::format("{} {}", kNodeEtwFlag, options);
  if (!support.scripts_folder.empty() && MayReadOurScripts(launch) &&
      !BatchFileAsksForPermission(launch.program))
    options += PreloadScripts(request, support.scripts_folder, launch);
  launch.MergeVariable("NODE_OPTIONS", options, ' ');
}

bool HasNodeScripts(const Launch& launch) {
  return IsRegularFile(launch.folder + "/marks.txt");
}

}  // namespace tracelode::record
