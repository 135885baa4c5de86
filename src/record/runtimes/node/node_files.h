#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "record/linux/loop/temporary_files.h"
#include "record/runtimes/launch.h"
#include "record/runtimes/node/node_scripts.h"

namespace tracelode::record {

// Through the environment, which reaches Node under npm and scripts too.
// With an interval, V8 also samples its heap. Returns what it has added to NODE_OPTIONS.
std::string PrepareNode(Launch& launch, std::optional<uint64_t> heap_interval);

// The file to which all Node processes of the launch add lines of "TASK BEGIN END NAME".
std::string NodeMarksPath(const Launch& launch);

void ClaimNodeFiles(const ProcessLaunch& process, TemporaryFiles& files);

}  // namespace tracelode::record
