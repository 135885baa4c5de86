#pragma once

#include "base/io/inputs.h"
#include "base/io/progress.h"
#include "formats/common/outside_code.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::perfetto {

bool StartsLikePerfettoTrace(Bytes head);

// Reads Chromium's heap snapshots, memory dumps and user timing from a Perfetto trace, a packet at
// a time. Throws an Error if it has none of the first two, and was not recorded for V8's code
// either.
void ReadPerfettoTrace(const Input& file, SnapshotImport& import, Progress& progress);

// What V8's ETW events leave out.
std::vector<OutsideCode> ReadOutsideCode(const Input& file, Progress& progress);

}  // namespace tracelode::perfetto
