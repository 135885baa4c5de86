#pragma once

#include "formats/etl/container/decode_files.h"
#include "trace/model/trace.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// The process and thread that stand for CPUs with nothing to do.
constexpr uint32_t kIdleId = 0;
// The process that owns the kernel's own threads.
constexpr uint32_t kSystemPid = 4;

void ImportProcessesAndThreads(const DecodedFiles& decoded, ProcessTracker& processes,
                               Trace& trace);

// Names the processes that no process event named, where something else tells.
void NameRemainingProcesses(Trace& trace);

// For process, thread and image events, which share their opcodes.
Observation ObservationOf(const Record& record);

}  // namespace tracelode::etl
