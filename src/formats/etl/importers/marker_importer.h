#pragma once

#include <span>

#include "formats/etl/container/decode_files.h"
#include "formats/etl/importers/stack_assembler.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// Makes a marker of every TraceLogging event.
void ImportMarkers(std::span<const EtlFile> files, const DecodedFiles& decoded,
                   ProcessTracker& processes, StackAssembler& stacks, Trace& trace);

}  // namespace tracelode::etl
