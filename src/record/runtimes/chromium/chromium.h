#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kChromiumRuntime;
extern const Runtime kElectronRuntime;

std::unique_ptr<RuntimeRun> StartChromium(const RuntimeSetup& setup);
std::unique_ptr<RuntimeRun> StartElectron(const RuntimeSetup& setup);
std::optional<Finding> DiagnoseChromium();

// A new one, unless the user has named one. With its usual profile, it would hand the URL to a copy
// that is running.
void GiveChromiumProfile(Launch& launch);

}  // namespace tracelode::record
