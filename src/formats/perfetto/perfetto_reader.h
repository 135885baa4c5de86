#pragma once

#include "base/io/inputs.h"
#include "base/io/progress.h"
#include "formats/common/outside_code.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::perfetto {

bool StartsLikePerfettoTrace(Bytes head);

// Reads track events, stack samples, and Chromium's heap snapshots and memory dumps, a packet at a
// time. Throws an Error if it has none of them, and does not name a recording's code either.
void ReadPerfettoTrace(const Input& file, SnapshotImport& import, Progress& progress);

// What V8's ETW events leave out.
std::vector<OutsideCode> ReadOutsideCode(const Input& file, Progress& progress);

}  // namespace tracelode::perfetto
