#pragma once

#include <filesystem>
#include <optional>

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kFirefoxRuntime;

std::unique_ptr<RuntimeRun> StartFirefox(const RuntimeSetup& setup);

// Whether the build can write a jitdump. Nothing if its libxul is not beside it.
std::optional<bool> HasJitdumpWriter(const std::filesystem::path& program);
// A new one, unless the user has named one.
void GiveFirefoxProfile(const RecordRequest& request, Launch& launch);
// Has it report its code and markers through ETW.
void PrepareFirefoxForEtw(const RecordRequest& request, Launch& launch);

}  // namespace tracelode::record
