#pragma once

#include "base/io/inputs.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::memory_infra {

// Reads the memory dumps in one of Chromium's JSON traces. Throws an Error if it has none.
void ReadMemoryInfra(const Input& file, SnapshotImport& import);

}  // namespace tracelode::memory_infra
