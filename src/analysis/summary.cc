#include "analysis/summary.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "analysis/metrics/profile.h"
#include "analysis/metrics/wait_metric.h"
#include "base/containers/search.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

using TotalsByThread = Table<ThreadIndex, EventTotals>;

template <typename Row>
void SortBusiestFirst(std::vector<Row>& rows) {
  const auto activity = [](const EventTotals& totals) {
    return std::tuple(totals.samples, totals.waits, totals.markers);
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
    return activity(a.totals) > activity(b.totals);
  });
}

void CountSamples(const SampleTable& samples, const Selection& selection, TotalsByThread& totals) {
  for (size_t row = 0; row < samples.size(); ++row) {
    if (!selection.Contains(samples.thread[row], samples.time[row])) continue;
    EventTotals& thread = totals[samples.thread[row]];
    ++thread.samples;
    thread.idle_samples += samples.flags[row].is_idle ? 1 : 0;
    thread.samples_with_stack += samples.flags[row].has_stack ? 1 : 0;
    thread.inferred_samples += samples.flags[row].is_inferred ? 1 : 0;
    if (!samples.flags[row].is_idle) AddChecked(thread.busy_time, samples.period_ns[row]);
  }
}

void SummariseMarkers(const Trace& trace, const Selection& selection, TotalsByThread& totals,
                      Summary& summary) {
  std::map<std::pair<StringIndex, StringIndex>, MarkerSummary> by_name;
  for (const Marker& marker : trace.markers.rows) {
    if (!selection.Touches(marker.thread, marker.time)) continue;
    summary.markers.push_back(&marker);
    ++totals[marker.thread].markers;
    MarkerSummary& named = by_name
                               .try_emplace({marker.provider, marker.name},
                                            MarkerSummary{marker.provider, marker.name})
                               .first->second;
    named.is_slice = marker.category != SliceCategory::kNone;
    ++named.count;
    named.intervals += marker.is_interval ? 1 : 0;
    AddChecked(named.duration, marker.time.end - marker.time.begin);
  }
  for (const auto& [key, named] : by_name) summary.marker_names.push_back(named);
  // An engine's slices are so many that they would hide the program's own markers.
  SortBy(summary.marker_names,
         [](const MarkerSummary& named) { return std::pair(named.is_slice, ~named.count); });
}

std::vector<ProcessSummary> GroupByProcess(const Trace& trace, const Selection& selection,
                                           const TotalsByThread& totals) {
  Table<ProcessIndex, ProcessSummary> all(trace.processes.size());
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (!selection.Includes(thread)) continue;
    ProcessSummary& process = all[trace.threads[thread].process];
    process.threads.push_back({thread, totals[thread]});
    process.totals += totals[thread];
  }

  std::vector<ProcessSummary> selected;
  for (const ProcessIndex index : all.indexes()) {
    ProcessSummary& process = all[index];
    const bool lacks_named_threads = selection.request().NamesThreads() && process.threads.empty();
    if (!selection.Includes(index) || lacks_named_threads) continue;
    process.process = index;
    SortBusiestFirst(process.threads);
    selected.push_back(std::move(process));
  }
  SortBusiestFirst(selected);
  return selected;
}

std::vector<AllocatorSummary> ListAllocators(const Trace& trace, const Selection& selection) {
  const HeapTables& tables = trace.heap;
  std::map<std::pair<StringIndex, HeapKind>, AllocatorSummary> by_name;
  AllocatorSummary left_out;
  std::vector<AllocatorSummary*> of_heap(tables.heaps.size(), &left_out);
  for (const HeapIndex index : tables.heaps.indexes()) {
    if (!selection.Includes(index)) continue;
    const Heap& heap = tables.heaps[index];
    of_heap[index.value()] =
        &by_name.try_emplace({heap.name, heap.kind}, AllocatorSummary{heap}).first->second;
    ++of_heap[index.value()]->heaps;
  }
  for (size_t row = 0; row < tables.blocks.size(); ++row) {
    const AllocationSite& site = tables.sites[tables.blocks.site[row]];
    of_heap[site.heap.value()]->blocks += selection.Contains(site, tables.blocks.time[row]) ? 1 : 0;
  }
  for (const OlderFree& older : tables.older_frees) {
    const AllocationSite& site = tables.sites[older.site];
    of_heap[site.heap.value()]->older_frees += selection.Contains(site, older.time) ? 1 : 0;
  }
  for (const auto& [time, heap] : tables.snapshots) {
    of_heap[heap.value()]->snapshots +=
        selection.WindowsOf(tables.heaps[heap].process).Contains(time) ? 1 : 0;
  }

  std::vector<AllocatorSummary> allocators;
  allocators.reserve(by_name.size());
  for (const auto& [key, allocator] : by_name) allocators.push_back(allocator);
  SortBy(allocators, [](const AllocatorSummary& row) { return -static_cast<int64_t>(row.blocks); });
  return allocators;
}

std::vector<ModuleIndex> ListModules(const Trace& trace, const Selection& selection) {
  Table<ModuleIndex, bool> is_loaded(trace.modules.size());
  for (const ModuleLoad& load : trace.module_loads) {
    if (!load.process.valid() || selection.Includes(load.process)) is_loaded[load.module] = true;
  }
  std::multimap<std::string, ModuleIndex> by_name;
  for (const ModuleIndex module : trace.modules.indexes()) {
    if (is_loaded[module]) by_name.emplace(AsciiLower(trace.ModuleName(module)), module);
  }
  std::vector<ModuleIndex> modules;
  for (const auto& [name, module] : by_name) modules.push_back(module);
  return modules;
}

}  // namespace

EventTotals& EventTotals::operator+=(const EventTotals& other) {
  samples += other.samples;
  idle_samples += other.idle_samples;
  samples_with_stack += other.samples_with_stack;
  inferred_samples += other.inferred_samples;
  AddChecked(busy_time, other.busy_time);
  waits += other.waits;
  markers += other.markers;
  return *this;
}

Summary Summarise(const Trace& trace, const Selection& selection) {
  Summary summary;
  TotalsByThread totals(trace.threads.size());
  CountSamples(trace.samples, selection, totals);
  ForEachSelectedWait(trace, selection, [&](const SelectedWait& wait) {
    ++totals[trace.waits.thread[wait.row]].waits;
  });
  SummariseMarkers(trace, selection, totals, summary);

  summary.processes = GroupByProcess(trace, selection, totals);
  for (const ProcessSummary& process : summary.processes) summary.totals += process.totals;
  summary.modules = ListModules(trace, selection);
  summary.allocators = ListAllocators(trace, selection);
  for (const VmEvent& event : trace.vm.events) {
    summary.vm_events +=
        event.owner.origin == VmOrigin::kCall && selection.Contains(event.owner.thread, event.time);
  }
  summary.stack_event_totals.Resize(trace.stack_event_types.size());
  for (const StackEvent& event : trace.stack_events) {
    if (selection.Contains(event.thread, event.time))
      AddChecked(summary.stack_event_totals[event.type], event.value);
  }
  for (const JitFunction& function : trace.jit_functions) {
    const bool is_stand_in =
        (function.kind == CodeKind::kKernel || function.kind == CodeKind::kUnknown) &&
        trace.strings[function.name].starts_with('[');
    summary.jit_functions += is_stand_in || function.kind == CodeKind::kLabel ? 0 : 1;
  }
  for (const Counter& counter : trace.counters.counters) {
    if (selection.Meets(counter.process)) summary.counter_names.insert(trace.strings[counter.name]);
  }
  return summary;
}

}  // namespace tracelode
