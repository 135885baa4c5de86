#include "export/firefox/memory_writer.h"

#include "base/containers/search.h"
#include "export/firefox/columns.h"

namespace tracelode::firefox {
namespace {

struct HeapChange {
  TimeNs time = 0;
  BlockRow block;
  bool is_free = false;
};

void BeginChanges(std::string_view name, const Trace& trace, std::span<const HeapChange> changes,
                  SharedTables& tables, JsonWriter& json) {
  const HeapTables& heap = trace.heap;
  const auto site_of = [&](const HeapChange& change) -> const AllocationSite& {
    return heap.sites[heap.blocks.site[change.block.value()]];
  };
  BeginTable(name, changes.size(), json);
  json.List("time", changes, [](const HeapChange& change) { return Milliseconds(change.time); });
  json.Field("weightType", "bytes");
  json.List("weight", changes, [&](const HeapChange& change) {
    const uint64_t size = heap.blocks.bytes[change.block.value()];
    const int64_t bytes =
        RoundEstimate(EstimateBlock(heap.heaps[site_of(change).heap], size).bytes);
    return change.is_free ? -bytes : bytes;
  });
  // A trace does not keep the stack of a free.
  json.List("stack", changes, [&](const HeapChange& change) {
    return tables.RowOf(change.is_free ? StackIndex() : site_of(change).stack);
  });
  json.List("threadId", changes,
            [&](const HeapChange& change) { return trace.threads[site_of(change).thread].tid; });
}

}  // namespace

Table<ProcessIndex, Column<BlockRow>> SelectedBlocks(const Trace& trace,
                                                     const Selection& selection) {
  const HeapTables& heap = trace.heap;
  Table<ProcessIndex, Column<BlockRow>> rows(trace.processes.size());
  for (size_t row = 0; row < heap.blocks.size(); ++row) {
    const AllocationSite& site = heap.sites[heap.blocks.site[row]];
    if (site.is_outside || !selection.Contains(site, heap.blocks.time[row])) continue;
    rows[heap.heaps[site.heap].process].push_back(BlockRow::After(row));
  }
  return rows;
}

void WriteAllocations(const Trace& trace, const Selection& selection,
                      std::span<const BlockRow> rows, SharedTables& tables, JsonWriter& json) {
  Column<HeapChange> paired;
  Column<HeapChange> never_freed;
  for (const BlockRow row : rows) {
    const HeapBlock block = trace.heap.blocks[row.value()];
    const Heap& heap = trace.heap.heaps[trace.heap.sites[block.site].heap];
    if (heap.kind == HeapKind::kAllocationsOnly) {
      never_freed.push_back({block.time, row});
    } else {
      paired.push_back({block.time, row});
    }
    if (block.freed_at < selection.WindowsOf(heap.process).extent().end) {
      paired.push_back({block.freed_at, row, /*is_free=*/true});
    }
  }
  SortBy(paired, &HeapChange::time);
  SortBy(never_freed, &HeapChange::time);

  if (!paired.empty()) {
    BeginChanges("nativeAllocations", trace, paired, tables, json);
    // A trace keeps no addresses, and the pairing needs only something distinct.
    json.List("memoryAddress", paired, &HeapChange::block);
    json.EndObject();
  }
  // In the other table, they would all look retained.
  if (!never_freed.empty()) {
    BeginChanges("jsAllocations", trace, never_freed, tables, json);
    for (const char* column : {"className", "typeName", "coarseType"}) {
      WriteSameValues(column, never_freed.size(), "", json);
    }
    WriteSameValues("inNursery", never_freed.size(), false, json);
    json.EndObject();
  }
}

void WriteMemoryTrack(const MemoryCurve& curve, std::string_view pid, size_t main_thread,
                      JsonWriter& json) {
  json.Field("name", curve.name);
  json.Field("category", curve.is_count ? "Other" : "Memory");
  const std::string unit = curve.is_count ? "Count" : "Bytes";
  json.Field("description", curve.is_relative ? unit + ", from an unknown level" : unit);
  json.Field("pid", pid);
  json.Field("mainThreadIndex", main_thread);
  json.Key("display").BeginObject();
  json.Field("graphType", "line-accumulated");
  json.Field("unit", curve.is_count ? "" : "bytes");
  json.Field("color", "orange");
  json.Field("label", curve.name);
  json.Field("sortWeight", 20);
  json.Field("markerSchemaLocation", std::nullopt);
  json.EndObject();

  // The counts are changes, and the profiler drops the first.
  std::vector<CounterPoint> points = {{curve.points.front().time, 0}};
  points.insert(points.end(), curve.points.begin(), curve.points.end());
  BeginTable("samples", points.size(), json);
  json.List("time", points, [](const CounterPoint& point) { return Milliseconds(point.time); });
  double level = 0;
  json.List("count", points, [&](const CounterPoint& point) {
    const auto value = static_cast<double>(point.value);
    return value - std::exchange(level, value);
  });
  json.EndObject();
}

}  // namespace tracelode::firefox
