#pragma once

#include "base/io/progress.h"
#include "formats/etl/container/decode_files.h"
#include "formats/etl/importers/operation_importer.h"
#include "formats/etl/importers/stack_assembler.h"
#include "formats/etl/importers/stack_joiner.h"
#include "formats/etl/supplements.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// Replays samples, context switches, wake-ups, memory events and operations in time order, into
// their tables.
void ImportCpuEvents(DecodedFiles& decoded, const Supplements& supplements, StackJoiner& joiner,
                     ProcessTracker& processes, StackAssembler& stacks,
                     OperationImporter& operations, Trace& trace, Progress& progress);

}  // namespace tracelode::etl
