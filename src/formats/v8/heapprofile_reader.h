#pragma once

#include <vector>

#include "base/io/inputs.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::v8 {

// The files that 'node --heap-prof' and DevTools save. Those of one thread are snapshots, in the
// order given.
void ReadHeapProfiles(const std::vector<Input>& files, SnapshotImport& import);

}  // namespace tracelode::v8
