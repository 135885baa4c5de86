#include "analysis/transform/compact.h"

#include <algorithm>
#include <array>

#include "analysis/transform/extract.h"
#include "base/containers/hash.h"
#include "base/containers/search.h"

namespace tracelode {
namespace {

std::vector<ThreadIndex> ThreadsThatRan(const Trace& trace, const Selection& selection) {
  Table<ThreadIndex, bool> has_run(trace.threads.size());
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const ThreadIndex thread = trace.samples.thread[row];
    if (selection.Contains(thread, trace.samples.time[row])) has_run[thread] = true;
  }
  for (const Marker& marker : trace.markers.rows) {
    if (selection.Touches(marker.thread, marker.time)) has_run[marker.thread] = true;
  }
  std::vector<ThreadIndex> threads;
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (has_run[thread]) threads.push_back(thread);
  }
  return threads;
}

// A thread that only woke another was never active.
Table<ThreadIndex, TimeRange> ActiveTimes(const Trace& trace) {
  Table<ThreadIndex, TimeRange> active(trace.threads.size(), kNever);
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const TimeNs time = trace.samples.time[row];
    active[trace.samples.thread[row]].Widen({time, time + 1});
  }
  for (size_t row = 0; row < trace.waits.size(); ++row) {
    active[trace.waits.thread[row]].Widen({trace.waits.begin[row], trace.waits.end[row]});
  }
  for (const Marker& marker : trace.markers.rows) active[marker.thread].Widen(marker.time);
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
      trace.processes, process_active, [](const Process& process) { return process.name; });
  for (const ThreadIndex thread : trace.threads.indexes()) {
    trace.threads[thread].process = processes[trace.threads[thread].process];
  }
  const Table<ThreadIndex, ThreadIndex> threads =
      MergeInTurn(trace.threads, active,
                  [](const Thread& thread) { return std::pair(thread.process, thread.name); });

  for (Column<ThreadIndex>* column :
       {&trace.samples.thread, &trace.waits.thread, &trace.waits.waker}) {
    for (ThreadIndex& thread : *column) thread = threads.GetOrDefault(thread);
  }
  for (Marker& marker : trace.markers.rows) marker.thread = threads[marker.thread];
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
