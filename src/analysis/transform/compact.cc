#include "analysis/transform/compact.h"

#include <algorithm>

#include "analysis/select/selected_rows.h"
#include "analysis/transform/extract.h"
#include "base/containers/hash.h"
#include "base/containers/search.h"
#include "trace/model/table_passes.h"

namespace tracelode {
namespace {

std::vector<ThreadIndex> ThreadsThatRan(const Trace& trace, const Selection& selection) {
  Table<ThreadIndex, bool> has_run(trace.threads.size());
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if (!Description::kInfo.holds_events() ||
        Description::kInfo.rows == schema::Rows::kMemoryEvents ||
        std::is_same_v<Description, schema::Waits>)
      return;
    schema::ForEachRow<Description>(trace, [&](const auto& row) {
      const ThreadIndex thread = schema::ThreadOf<Description>(row);
      if (thread.valid() && IsSelected<Description>(trace, selection, row)) has_run[thread] = true;
    });
  });
  std::vector<ThreadIndex> threads;
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (has_run[thread]) threads.push_back(thread);
  }
  return threads;
}

// A thread that only woke another was never active.
Table<ThreadIndex, TimeRange> ActiveTimes(const Trace& trace) {
  Table<ThreadIndex, TimeRange> active(trace.threads.size(), kNever);
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if (!Description::kInfo.holds_events()) return;
    schema::ForEachRow<Description>(trace, [&](const auto& row) {
      const ThreadIndex thread = schema::ThreadOf<Description>(row);
      const TimeRange time = schema::TimeOf<Description>(row);
      if (thread.valid()) active[thread].Widen({time.begin, std::max(time.end, time.begin + 1)});
    });
  });
  return active;
}

// Replaces the rows by merged ones, and returns where each went. A row joins the first with its key
// that is no longer active.
template <typename RowIndex, typename Row, typename KeyOf>
Table<RowIndex, RowIndex> MergeInTurn(Table<RowIndex, Row>& rows,
                                      const Table<RowIndex, TimeRange>& active,
                                      const KeyOf& key_of) {
  std::vector<RowIndex> order;
  for (const RowIndex index : rows.indexes()) {
    if (active[index] != kNever) order.push_back(index);
  }
  SortBy(order, [&](RowIndex index) { return active[index].begin; });

  Table<RowIndex, Row> merged;
  Table<RowIndex, TimeNs> active_until;
  Table<RowIndex, RowIndex> new_index(rows.size());
  HashMap<std::invoke_result_t<KeyOf, Row>, std::vector<RowIndex>> by_key;
  for (const RowIndex index : order) {
    std::vector<RowIndex>& alike = by_key[key_of(rows[index])];
    const auto free = std::find_if(alike.begin(), alike.end(), [&](RowIndex other) {
      return active_until[other] <= active[index].begin;
    });
    const RowIndex target =
        free != alike.end() ? *free : alike.emplace_back(merged.Add(rows[index]));
    merged[target].lifetime.Widen(rows[index].lifetime);
    active_until.GrowTo(target) = active[index].end;
    new_index[index] = target;
  }
  rows = std::move(merged);
  return new_index;
}

void MergeByName(Trace& trace) {
  const Table<ThreadIndex, TimeRange> active = ActiveTimes(trace);
  Table<ProcessIndex, TimeRange> process_active(trace.processes.size(), kNever);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    process_active[trace.threads[thread].process].Widen(active[thread]);
  }
  const Table<ProcessIndex, ProcessIndex> processes = MergeInTurn(
      trace.processes, process_active,
      [](const Process& process) { return std::tuple(process.name, process.role, process.site); });
  for (const ThreadIndex thread : trace.threads.indexes()) {
    trace.threads[thread].process = processes[trace.threads[thread].process];
  }
  const Table<ThreadIndex, ThreadIndex> threads =
      MergeInTurn(trace.threads, active,
                  [](const Thread& thread) { return std::pair(thread.process, thread.name); });

  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    schema::ChangeCells<Description, ThreadIndex>(
        trace, [&](ThreadIndex& thread) { thread = threads.GetOrDefault(thread); });
  });
  std::erase_if(trace.module_loads, [&](const ModuleLoad& load) {
    return load.process.valid() && !processes[load.process].valid();
  });
  for (ModuleLoad& load : trace.module_loads) load.process = processes.GetOrDefault(load.process);
}

}  // namespace

Trace Compact(const Trace& trace, const Selection& selection) {
  SelectionRequest request = selection.request();
  request.picked_threads = ThreadsThatRan(trace, selection);
  std::vector<std::string> no_notes;
  Trace compact = Extract(trace, Selection(trace, request), {.has_memory = false}, no_notes);
  MergeByName(compact);
  return compact;
}

}  // namespace tracelode
