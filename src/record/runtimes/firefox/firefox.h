#pragma once

#include <filesystem>
#include <optional>

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kFirefoxRuntime;

std::unique_ptr<RuntimeRun> StartFirefox(const RuntimeSetup& setup);
std::optional<Finding> DiagnoseFirefox();

// A new one, unless the user has named one.
void GiveFirefoxProfile(const RecordRequest& request, Launch& launch);
// Has it report its code and markers through ETW.
void PrepareFirefoxForEtw(const RecordRequest& request, Launch& launch);

}  // namespace tracelode::record
