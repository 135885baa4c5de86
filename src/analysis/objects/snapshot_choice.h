#pragma once

#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// One for each selected thread that has any: its last up to the selection's end, if that is inside
// the selection, and otherwise the next. The heaps of pages come first, and the largest of those.
std::vector<const GraphSnapshot*> SnapshotsOfSelection(const Trace& trace,
                                                       const Selection& selection);

// Snapshots count from 1, in the order of the trace.
inline size_t NumberOf(const Trace& trace, const GraphSnapshot& snapshot) {
  return &snapshot - trace.graphs.snapshots.data() + 1;
}

// By its number, or else the last whose name matches the glob, on `thread` if one there does.
// Throws an Error that lists them.
const GraphSnapshot& FindSnapshot(const Trace& trace, const Selection& selection,
                                  std::string_view name, ThreadIndex thread);

// Why a trace or a selection has none, and what to do.
std::string ExplainLackOfSnapshots(const Trace& trace);

}  // namespace tracelode
