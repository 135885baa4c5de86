#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode::record {

// How a recorded process was started.
struct ProcessLaunch {
  // Empty if it is not set.
  std::string Variable(const std::string& variable) const;

  std::string_view name;
  std::string_view command_line;
  std::map<std::string, std::string> environment;  // The command's, if the process has ended.
};

// Runtimes write into their working folder and into /tmp, and cannot be told otherwise. This says
// which of a process's files are there only because of the recording.
struct TemporaryFiles {
  // All that V8 writes, but for those that some of the user's own `flags` ask for.
  static TemporaryFiles OfV8Unless(std::string flags);

  bool has_v8_jitdump = false;
  bool has_v8_logs = false;
  std::vector<std::string> perf_map_telltales;  // A map is ours if a line holds one of these.
  bool lacks_node_scripts = false;  // It could not have read them, and so reports no marks.
};

// A runtime adds the files that it has asked for.
using FileClaim = std::function<void(const ProcessLaunch& process, TemporaryFiles& files)>;

void RemoveV8Logs(const std::string& folder, OsId pid);

}  // namespace tracelode::record
