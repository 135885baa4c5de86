#pragma once

#include <optional>
#include <string>

#include "record/runtimes/launch.h"
#include "record/windows/etw/node_flags.h"

namespace tracelode::record {

// Has the runtime report its code and markers through ETW. A launch without a folder gets only what
// needs no file.
void PrepareForEtw(const RecordRequest& request, Runtime runtime, const NodeSupport& node,
                   Launch& launch);

// Has Chromium write a Perfetto trace of what its ETW events lack: Wasm code, builtins and its own
// heaps.
void AskForChromiumTrace(std::optional<uint64_t> heap_interval, Launch& launch);
bool AsksForChromiumTrace(const Launch& launch);
// That trace, finished or not.
std::optional<std::string> FindChromiumTrace(const Launch& launch);

// As CreateProcess and the C library read it.
std::string WindowsCommandLine(const std::vector<std::string>& words);

}  // namespace tracelode::record
