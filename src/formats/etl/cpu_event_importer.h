#pragma once

#include "base/progress.h"
#include "formats/etl/decode_files.h"
#include "formats/etl/stack_assembler.h"
#include "formats/etl/stack_joiner.h"
#include "formats/etl/supplements.h"
#include "trace/process_tracker.h"

namespace tracelode::etl {

// Replays samples, context switches, wake-ups and memory events in time order, into their tables.
void ImportCpuEvents(DecodedFiles& decoded, const Supplements& supplements, StackJoiner& joiner,
                     ProcessTracker& processes, StackAssembler& stacks, Trace& trace,
                     Progress& progress);

}  // namespace tracelode::etl
