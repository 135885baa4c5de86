#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kNodeRuntime;

std::unique_ptr<RuntimeRun> StartNode(const RuntimeSetup& setup);
std::optional<Finding> DiagnoseNode();
// Gives a V8FrameNamer to each recorded Node whose jitdump, if any, does not name all.
std::unique_ptr<Source> WatchRunningNodes(LiveRecording& recording, const Tell& tell);

}  // namespace tracelode::record
