#pragma once

#include "base/inputs.h"
#include "base/progress.h"
#include "trace/snapshot_import.h"

namespace tracelode::perfetto {

bool StartsLikePerfettoTrace(Bytes head);

// Reads Chromium's heap snapshots, memory dumps and user timing from a Perfetto trace, a packet at
// a time. Throws an Error if it has none of the first two.
void ReadPerfettoTrace(const Input& file, SnapshotImport& import, Progress& progress);

}  // namespace tracelode::perfetto
