#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kNodeRuntime;

std::unique_ptr<RuntimeRun> StartNode(const RuntimeSetup& setup);

}  // namespace tracelode::record
