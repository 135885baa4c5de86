#pragma once

#include "base/io/inputs.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::trace_events {

// Reads a file in the Trace Event Format, an event at a time. Throws an Error if it has no event
// that Tracelode reads.
void ReadJsonTrace(const Input& file, SnapshotImport& import);

}  // namespace tracelode::trace_events
