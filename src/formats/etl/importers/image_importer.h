#pragma once

#include "formats/etl/container/decode_files.h"
#include "formats/etl/supplements.h"
#include "trace/code/batch_code_resolver.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// Image events, joined with the identities and drive letters that merging a trace adds.
void ImportImages(const DecodedFiles& decoded, const Supplements& supplements,
                  ProcessTracker& processes, BatchCodeResolver& code, Trace& trace);

}  // namespace tracelode::etl
