#pragma once

#include <string>
#include <vector>

#include "base/io/inputs.h"
#include "formats/common/snapshot_import.h"
#include "trace/model/trace.h"

namespace tracelode::v8 {

// An event listener as the DevTools protocol lists it. A snapshot has its function but not its
// type.
struct KnownListener {
  std::string type;
  uint32_t script_id = 0;
  uint32_t line = 0;  // Both count from 0.
  uint32_t column = 0;
};

// What a recorder has learnt beside the snapshot, at the same moment.
struct SnapshotContext {
  bool keeps_strings = false;
  std::vector<KnownListener> listeners;
  std::string sampling_profile;  // As JSON, if there is one.
  uint64_t sampling_interval = 0;
};

// Adds `snapshot` to the trace, with the file's graph. Throws an Error.
void AddHeapSnapshot(const Input& file, GraphSnapshot snapshot, const SnapshotContext& context,
                     Trace& trace);

// As snapshots of one heap in this order, unless Node's file names say otherwise.
void ReadHeapSnapshots(const std::vector<Input>& files, bool keeps_strings, SnapshotImport& import);

}  // namespace tracelode::v8
