#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "record/runtimes/launch.h"
#include "record/runtimes/node/node_scripts.h"

namespace tracelode::record {

// Through the environment, which reaches Node under npm and scripts too.
// With an interval, V8 also samples its heap.
void PrepareNode(Launch& launch, std::optional<uint64_t> heap_interval);

// The file to which all Node processes of the launch add lines of "TASK BEGIN END NAME".
std::string NodeMarksPath(const Launch& launch);

// Node writes a jitdump and logs into its working folder and a perf map into /tmp, and cannot be
// told otherwise. This says which of a process's files are there only because of the recording.
struct NodeTemporaryFiles {
  bool has_jitdump = false;
  bool has_perf_map = false;
  bool has_logs = false;
  bool lacks_scripts = false;  // It could not have read them, and so reports no marks.

  static NodeTemporaryFiles Of(const Launch& launch, OsId pid, std::string_view command_line);
};

void RemoveV8Logs(const std::string& folder, OsId pid);

}  // namespace tracelode::record
