#pragma once

#include "formats/etl/container/decode_files.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// The working set, commit and virtual size of each process.
void ImportCounters(const DecodedFiles& decoded, ProcessTracker& processes, Trace& trace);

}  // namespace tracelode::etl
