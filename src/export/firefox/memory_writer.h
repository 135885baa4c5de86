#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "analysis/memory/memory_curves.h"
#include "analysis/select/selection.h"
#include "base/json/json_writer.h"
#include "export/firefox/shared_tables.h"
#include "trace/model/trace.h"

namespace tracelode::firefox {

using BlockRow = Index<struct ExportedBlockTag>;

// The blocks that were allocated inside the selection.
Table<ProcessIndex, Column<BlockRow>> SelectedBlocks(const Trace& trace,
                                                     const Selection& selection);

// The allocation tables of one thread. It must get all of its process's blocks: the profiler pairs
// a free with its allocation only inside one table.
void WriteAllocations(const Trace& trace, const Selection& selection,
                      std::span<const BlockRow> rows, SharedTables& tables, JsonWriter& json);

// The fields of one counter.
void WriteMemoryTrack(const MemoryCurve& curve, std::string_view pid, size_t main_thread,
                      JsonWriter& json);

}  // namespace tracelode::firefox
