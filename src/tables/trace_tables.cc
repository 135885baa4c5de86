#include "tables/trace_tables.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "analysis/metrics/profile.h"
#include "analysis/metrics/wait_files.h"
#include "analysis/metrics/wait_metric.h"
#include "analysis/select/selected_rows.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "tables/graph_tables.h"
#include "tables/table_cells.h"
#include "trace/engines/slices.h"

namespace tracelode {
namespace {

void ListTraces(const TableSource& source, const RowSink& sink) {
  const Recording& recording = source.trace.recording;
  const std::optional<WallTime>& start = recording.start;
  const CommandEnd end = recording.command_end;
  AddRow(sink, recording.files.empty() ? "" : recording.files.front().name, recording.format,
         recording.system, recording.host, Unless(0U, recording.cpu_count),
         start ? FormatUtc(start->unix_seconds, start->nanoseconds) : "", recording.duration,
         NameOf(end.kind), end.is_known() ? std::optional(end.code) : std::nullopt);
}

void ListProblems(const TableSource& source, const RowSink& sink) {
  for (const Problem& problem : source.trace.problems) {
    AddRow(sink, problem.kind, problem.count, problem.Message());
  }
}

void ListProcesses(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  for (const ProcessIndex index : trace.processes.indexes()) {
    if (!source.selection.Includes(index)) continue;
    const Process& process = trace.processes[index];
    AddRow(sink, index, Unless(kUnknownOsId, process.pid), Unless(kUnknownOsId, process.parent_pid),
           trace.ProcessName(index), trace.strings[process.command_line],
           Unless(kBeforeTrace, process.lifetime.begin), Unless(kAfterTrace, process.lifetime.end),
           trace.strings[process.role], trace.strings[process.site]);
  }
}

void ListThreads(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  for (const ThreadIndex index : trace.threads.indexes()) {
    if (!source.selection.Includes(index)) continue;
    const Thread& thread = trace.threads[index];
    AddRow(sink, index, thread.process, Unless(kUnknownOsId, thread.tid),
           trace.strings[thread.name], Unless(kBeforeTrace, thread.lifetime.begin),
           Unless(kAfterTrace, thread.lifetime.end));
  }
}

void ListModules(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  for (const ModuleIndex index : trace.modules.indexes()) {
    const Module& module = trace.modules[index];
    AddRow(sink, index, trace.ModuleName(index), trace.strings[module.path], module.size,
           trace.strings[module.debug_id], trace.strings[module.build_id],
           NameOf(trace.symbols.of_module.GetOrDefault(index).detail));
  }
}

void ListFunctions(const TableSource& source, const RowSink& sink) {
  Table<FrameIndex, bool> is_used(source.trace.frames.size());
  for (const StackIndex node : source.stacks.nodes().indexes()) {
    if (source.stacks.nodes()[node].levels > 0) is_used[source.trace.stacks.last(node)] = true;
  }
  Table<FunctionIndex, bool> is_listed(source.functions.size());
  for (const FrameIndex frame : is_used.indexes()) {
    if (!is_used[frame]) continue;
    for (const FrameLevel& level : source.functions.LevelsAt(frame)) {
      if (is_listed[level.function]) continue;
      is_listed[level.function] = true;
      const FunctionInfo info = source.functions.Describe(level.function);
      AddRow(sink, level.function, info.name, info.label, NameOf(info.kind), info.module, info.url,
             Unless(0U, info.line), Unless(0U, info.column));
    }
  }
}

void ListStacks(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  for (const StackIndex index : source.stacks.nodes().indexes()) {
    const StackNumbers::Node& node = source.stacks.nodes()[index];
    if (node.levels == 0) continue;
    const FrameIndex frame = trace.stacks.last(index);
    const Tier tier = trace.frames[frame].tier();
    const std::vector<FrameLevel> levels = source.functions.LevelsAt(frame);
    std::optional<int64_t> parent = source.stacks.Of(trace.stacks.parent(index));
    for (uint32_t inlined = 0; inlined < node.levels; ++inlined) {
      const FrameLevel& level = levels[node.levels - 1 - inlined];
      AddRow(sink, node.first + inlined, parent, node.end - 1, node.depth + inlined, level.function,
             tier == Tier::kUnknown ? std::string_view() : NameOf(tier), trace.strings[level.file],
             Unless(0U, level.line), inlined > 0);
      parent = node.first + inlined;
    }
  }
}

void ListWeights(const TableSource& source, const RowSink& sink) {
  for (const Metric& metric : MetricsOf(source.trace)) {
    if (!metric.is_recorded(source.trace)) continue;
    const Profile profile = BuildProfile(source.trace, metric, source.selection);
    for (const WeightedStack& entry : profile.stacks) {
      AddRow(sink, metric.name, entry.thread, source.stacks.Of(entry.stack), entry.weight.value);
    }
  }
}

void ListSampleRows(const TableSource& source, const RowSink& sink) {
  for (size_t row = 0; row < source.trace.samples.size(); ++row) {
    const Sample sample = source.trace.samples[row];
    if (!source.selection.Contains(sample.thread, sample.time)) continue;
    if (sample.flags.is_idle && !source.selection.request().include_idle) continue;
    AddRow(sink, sample.time, sample.thread, source.stacks.Of(sample.stack),
           Unless(TimeNs{0}, sample.period_ns), sample.cpu, bool{sample.flags.is_idle},
           bool{sample.flags.is_inferred});
  }
}

void ListWaitRows(const TableSource& source, const RowSink& sink) {
  const WaitFiles files(source.trace);
  WaitFilter filter(source.trace, source.selection);
  for (size_t row = 0; row < source.trace.waits.size(); ++row) {
    const Wait wait = source.trace.waits[row];
    if (!source.selection.Touches(wait.thread, {wait.begin, wait.end})) continue;
    if (wait.flags.is_open && filter.Judge(row) != WaitFilter::Verdict::kCounts) continue;
    AddRow(sink, wait.begin, wait.ready, wait.end, wait.thread, source.stacks.Of(wait.stack),
           source.trace.strings[wait.reason], wait.waker, source.stacks.Of(wait.waker_stack),
           bool{wait.flags.is_open}, files.Of(row));
  }
}

void ListMarkers(const TableSource& source, const RowSink& sink) {
  for (size_t id = 0; id < source.trace.markers.rows.size(); ++id) {
    const Marker& marker = source.trace.markers.rows[id];
    if (!source.selection.Touches(marker.thread, marker.time)) continue;
    AddRow(sink, id, marker.time.begin,
           marker.is_interval ? std::optional(marker.time.end) : std::nullopt, marker.thread,
           source.stacks.Of(marker.stack), source.trace.strings[marker.provider],
           source.trace.strings[marker.name]);
  }
}

void ListSlices(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  const Slices slices(trace);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    for (const auto& [marker, depth] : slices.Of(thread)) {
      if (!source.selection.Touches(thread, marker->time)) continue;
      const std::string_view category = NameOf(marker->category);
      AddRow(sink, marker - trace.markers.rows.data(), marker->time.begin, marker->time.end, thread,
             NestsOnThread(marker->category) ? "thread" : category, depth, category,
             trace.strings[marker->name]);
    }
  }
}

void ListMarkerFields(const TableSource& source, const RowSink& sink) {
  const Trace& trace = source.trace;
  for (size_t id = 0; id < trace.markers.rows.size(); ++id) {
    const Marker& marker = trace.markers.rows[id];
    if (!source.selection.Touches(marker.thread, marker.time)) continue;
    for (const MarkerField& field : trace.markers.FieldsOf(marker)) {
      VisitValue(field, trace.strings, [&]<typename Value>(Value value) {
        std::optional<double> number;
        if constexpr (std::is_arithmetic_v<Value>) {
          if (std::isfinite(static_cast<double>(value))) number = static_cast<double>(value);
        }
        AddRow(sink, id, trace.strings[field.key], fmt::format("{}", value), number);
      });
    }
  }
}

void ListAllocations(const TableSource& source, const RowSink& sink) {
  const HeapTables& tables = source.trace.heap;
  for (size_t row = 0; row < tables.blocks.size(); ++row) {
    const HeapBlock block = tables.blocks[row];
    const AllocationSite& site = tables.sites[block.site];
    if (site.is_outside || !source.selection.Contains(site, block.time)) continue;
    const Heap& heap = tables.heaps[site.heap];
    const BlockEstimate estimate = EstimateBlock(heap, block.size);
    AddRow(sink, block.time, Unless(kAfterTrace, block.freed_at), site.thread,
           source.stacks.Of(site.stack), source.trace.strings[heap.name], block.size,
           estimate.bytes, estimate.count * site.count);
  }
}

void ListVmEvents(const TableSource& source, const RowSink& sink) {
  for (const VmEvent& event : source.trace.vm.events) {
    if (!source.selection.Contains(event.owner.thread, event.time)) continue;
    AddRow(sink, event.time, event.owner.thread, source.stacks.Of(event.owner.stack),
           NameOf(event.action), NameOf(event.owner.origin), event.addresses.begin,
           event.addresses.size(), event.is_committed,
           event.error == 0 ? "" : NameOfVmError(event.error));
  }
}

void ListCounters(const TableSource& source, const RowSink& sink) {
  const CounterTables& tables = source.trace.counters;
  for (const CounterPoint& point : tables.points) {
    const Counter& counter = tables.counters[point.counter];
    if (!source.selection.Meets(counter.process) ||
        !source.selection.WindowsOf(counter.process).Contains(point.time))
      continue;
    AddRow(sink, point.time, counter.process, source.trace.strings[counter.name], point.value,
           counter.is_relative, !counter.is_count);
  }
}

// A table of the schema as it is, with a column for each of its own.
template <typename Description>
void ListPlainRows(const TableSource& source, const RowSink& sink) {
  std::vector<TableCell> cells;
  size_t id = 0;
  schema::ForEachRow<Description>(source.trace, [&](const auto& row) {
    cells.clear();
    if (schema::HasKey<Description>) cells.push_back(CellOf(id++));
    if (!IsSelected<Description>(source.trace, source.selection, row)) return;
    Description::Columns(row, [&]<typename Cell>(auto /*role*/, const Cell& cell) {
      if constexpr (std::is_same_v<Cell, StringIndex>) {
        cells.push_back(CellOf(source.trace.strings[cell]));
      } else if constexpr (std::is_same_v<Cell, StackIndex>) {
        cells.push_back(CellOf(source.stacks.Of(cell)));
      } else if constexpr (std::is_enum_v<Cell>) {
        cells.push_back(CellOf(NameOf(cell)));
      } else {
        cells.push_back(CellOf(cell));
      }
    });
    sink(cells);
  });
}

template <typename Description>
TraceTable PlainTable() {
  std::vector<std::string> columns;
  if (schema::HasKey<Description>) columns.emplace_back("id INTEGER PRIMARY KEY");
  const typename Description::Row row;
  Description::Columns(row, [&]<typename Cell>(auto role, const Cell& /*cell*/) {
    const char* type = std::is_same_v<Cell, bool> ? "BOOLEAN" : "INTEGER";
    if (std::is_same_v<Cell, StringIndex> || std::is_enum_v<Cell>) type = "TEXT";
    columns.push_back(fmt::format("{} {}", role.name, type));
  });
  return {Description::kInfo.name, fmt::format("{}", fmt::join(columns, ", ")),
          ListPlainRows<Description>};
}

// These join the schema's tables, or derive their rows.
std::vector<TraceTable> DerivedTables() {
  return {
      {"traces",
       "file TEXT, format TEXT, system TEXT, host TEXT, cpu_count INTEGER, started_at TEXT, "
       "duration_ns INTEGER, command_end TEXT, command_code INTEGER",
       ListTraces},
      {"problems", "kind TEXT, count INTEGER, message TEXT", ListProblems},
      {"processes",
       "id INTEGER PRIMARY KEY, pid INTEGER, parent_pid INTEGER, name TEXT, command_line TEXT, "
       "start_ns INTEGER, end_ns INTEGER, role TEXT, site TEXT",
       ListProcesses},
      {"threads",
       "id INTEGER PRIMARY KEY, process_id INTEGER, tid INTEGER, name TEXT, start_ns INTEGER, "
       "end_ns INTEGER",
       ListThreads},
      {"modules",
       "id INTEGER PRIMARY KEY, name TEXT, path TEXT, size INTEGER, debug_id TEXT, build_id TEXT, "
       "symbols TEXT",
       ListModules},
      {"functions",
       "id INTEGER PRIMARY KEY, name TEXT, label TEXT, kind TEXT, module TEXT, url TEXT, "
       "line_number INTEGER, column_number INTEGER",
       ListFunctions},
      {"stacks",
       "id INTEGER PRIMARY KEY, parent_id INTEGER, last_id INTEGER, depth INTEGER, "
       "function_id INTEGER, tier TEXT, file TEXT, line_number INTEGER, is_inlined BOOLEAN",
       ListStacks},
      {"weights", "metric TEXT, thread_id INTEGER, stack_id INTEGER, value INTEGER", ListWeights},
      {"samples",
       "time_ns INTEGER, thread_id INTEGER, stack_id INTEGER, period_ns INTEGER, cpu INTEGER, "
       "is_idle BOOLEAN, is_inferred BOOLEAN",
       ListSampleRows},
      {"waits",
       "start_ns INTEGER, ready_ns INTEGER, end_ns INTEGER, thread_id INTEGER, stack_id INTEGER, "
       "reason TEXT, waker_thread_id INTEGER, waker_stack_id INTEGER, is_open BOOLEAN, file TEXT",
       ListWaitRows},
      {"markers",
       "id INTEGER PRIMARY KEY, start_ns INTEGER, end_ns INTEGER, thread_id INTEGER, "
       "stack_id INTEGER, provider TEXT, name TEXT",
       ListMarkers},
      {"slices",
       "marker_id INTEGER, start_ns INTEGER, end_ns INTEGER, thread_id INTEGER, track TEXT, "
       "depth INTEGER, category TEXT, name TEXT",
       ListSlices},
      {"marker_fields", "marker_id INTEGER, name TEXT, text TEXT, number REAL", ListMarkerFields},
      {"allocations",
       "start_ns INTEGER, end_ns INTEGER, thread_id INTEGER, stack_id INTEGER, allocator TEXT, "
       "size INTEGER, estimated_bytes REAL, estimated_count REAL",
       ListAllocations},
      {"vm_events",
       "time_ns INTEGER, thread_id INTEGER, stack_id INTEGER, action TEXT, origin TEXT, "
       "address INTEGER, size INTEGER, is_committed BOOLEAN, error TEXT",
       ListVmEvents},
      {"counters",
       "time_ns INTEGER, process_id INTEGER, name TEXT, value INTEGER, is_relative BOOLEAN, "
       "is_bytes BOOLEAN",
       ListCounters},
  };
}

}  // namespace

std::vector<std::string_view> TraceTable::ColumnNames() const {
  std::vector<std::string_view> names;
  for (std::string_view rest = columns; !rest.empty();) {
    std::string_view column = Trim(TakeUntil(rest, ','));
    names.push_back(TakeUntil(column, ' '));
  }
  return names;
}

std::span<const TraceTable> AllTables() {
  static const std::vector<TraceTable> kTables = [] {
    std::vector<TraceTable> tables = DerivedTables();
    for (TraceTable& table : GraphTablesForSql()) tables.push_back(std::move(table));
    schema::ForEachTable([&]<typename Description>(Description /*table*/) {
      if constexpr (Description::kInfo.sql == schema::Sql::kPlain)
        tables.push_back(PlainTable<Description>());
    });
    return tables;
  }();
  return kTables;
}

}  // namespace tracelode
