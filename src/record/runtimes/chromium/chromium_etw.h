#pragma once

#include <optional>
#include <string>

#include "record/runtimes/runtime.h"

namespace tracelode::record {

// Has it report its code and markers through ETW. A launch without a folder gets only what needs no
// file. The flag is false for Electron.
void PrepareChromiumForEtw(const RecordRequest& request, bool is_browser_itself, Launch& launch);
void ReportMissingChromiumEvents(const EtwOptions& options, Trace& trace);

// Has Chromium write a Perfetto trace of what its ETW events lack: Wasm code, builtins and its own
// heaps.
void AskForChromiumTrace(std::optional<uint64_t> heap_interval, Launch& launch);
bool AsksForChromiumTrace(const Launch& launch);
// That trace, finished or not.
std::optional<std::string> FindChromiumTrace(const Launch& launch);

}  // namespace tracelode::record
