#include "viewer/overview.h"

#include <set>

#include "analysis/metrics/activity.h"
#include "analysis/metrics/heap_metrics.h"
#include "analysis/summary.h"
#include "base/containers/search.h"
#include "base/text/paths.h"
#include "export/activity_colours.h"
#include "report/object_report.h"
#include "trace/engines/process_roles.h"

namespace tracelode::viewer {
namespace {

uint64_t BusySamples(const EventTotals& totals) {
  return totals.samples - totals.idle_samples;
}

void WriteMetrics(const Trace& trace, JsonWriter& json) {
  json.Objects("metrics", MetricsOf(trace), [&](const Metric& metric) {
    json.Field("name", metric.name);
    json.Field("meaning", metric.meaning);
    json.Field("unit", NameOf(metric.unit));
    json.Field("detailName", metric.detail_name);
    json.Field("detailUnit", NameOf(metric.detail_unit));
    json.Field("isOfHeap", metric.filters.allocators);
    json.Field("hasIdle", metric.filters.idle);
    json.Field("hasWaitParts", metric.filters.wait_part);
    json.Field("hasOpenWaits", metric.filters.open_waits);
    json.Field("showsGrowth", metric.name == kHeapRetainedMetric.name ||
                                  (metric.name == kHeapTotalMetric.name &&
                                   !kHeapRetainedMetric.is_recorded(trace)));
    json.Field("recordFlag", metric.record_flag);
    json.Field("isRecorded", metric.is_recorded(trace));
  });
  std::set<std::string_view> allocators;
  for (const Heap& heap : trace.heap.heaps) allocators.insert(trace.strings[heap.name]);
  json.List("allocators", allocators);
}

void WriteProcesses(const Trace& trace, Summary& summary, const MarkerAnswers& markers,
                    JsonWriter& json) {
  // Without samples, a thread's allocations and calls say whether it is busy.
  Table<ThreadIndex, uint64_t> memory_events(trace.threads.size());
  for (const SiteIndex site : trace.heap.blocks.site)
    ++memory_events[trace.heap.sites[site].thread];
  for (const VmEvent& event : trace.vm.events) ++memory_events[event.owner.thread];
  const auto idleness_of = [&](const EventTotals& totals, uint64_t others) {
    return std::tuple(-totals.busy_time, ~BusySamples(totals), ~others, ~totals.markers);
  };
  const auto memory_events_of = [&](const ProcessSummary& process) {
    uint64_t count = 0;
    for (const ThreadSummary& thread : process.threads) count += memory_events[thread.thread];
    return count;
  };
  SortBy(summary.processes, [&](const ProcessSummary& process) {
    return idleness_of(process.totals, memory_events_of(process));
  });
  // Pages come before the browser around them. Firefox gives a local file's page no site.
  const auto busiest_page = std::find_if(
      summary.processes.begin(), summary.processes.end(), [&](const ProcessSummary& process) {
        return trace.strings[trace.processes[process.process].role] == kRendererRole;
      });
  const ProcessIndex busiest =
      busiest_page == summary.processes.end() ? ProcessIndex() : busiest_page->process;
  SortBy(summary.processes, [&](const ProcessSummary& process) {
    if (BusySamples(process.totals) == 0) return 2;
    if (trace.processes[process.process].site.valid()) return 0;
    return process.process == busiest ? 1 : 2;
  });
  for (ProcessSummary& process : summary.processes) {
    SortBy(process.threads, [&](const ThreadSummary& thread) {
      return idleness_of(thread.totals, memory_events[thread.thread]);
    });
  }

  json.Objects("processes", summary.processes, [&](const ProcessSummary& process) {
    json.Field("id", process.process);
    json.Field("label", trace.ProcessLabel(process.process));
    json.Field("command", trace.strings[trace.processes[process.process].command_line]);
    json.Field("samples", BusySamples(process.totals));
    json.Objects("threads", process.threads, [&](const ThreadSummary& thread) {
      json.Field("id", thread.thread);
      json.Field("label", trace.ThreadLabel(thread.thread));
      json.Field("samples", BusySamples(thread.totals));
      json.Field("waits", thread.totals.waits);
      json.Field("memoryEvents", memory_events[thread.thread]);
      json.Field("markerLanes", markers.LanesOf(thread.thread));
    });
  });
}

}  // namespace

void WriteOverview(const Trace& trace, const MarkerAnswers& markers, const MemoryAnswers& memory,
                   JsonWriter& json) {
  Summary summary = Summarise(trace, Selection(trace, {}));
  json.List("files", trace.recording.files,
            [](const SourceFile& file) { return BaseName(file.name); });
  json.Field("system", trace.recording.system);
  json.Field("from", trace.Extent().begin);
  json.Field("to", trace.Extent().end);
  json.Field("hasIdleSamples", summary.totals.idle_samples > 0);
  json.Field("hasAddressSpaces", !trace.vm.spaces.empty());
  json.Field("hasMarkers", !trace.markers.rows.empty());
  json.Objects("activities", IndexRange<size_t>(kActivityCount), [&](size_t activity) {
    json.Field("name", NameOf(static_cast<Activity>(activity)));
    json.Field("colour", ColourOf(static_cast<Activity>(activity)));
  });
  WriteMetrics(trace, json);
  WriteSnapshotList(trace, json);
  WriteProcesses(trace, summary, markers, json);
  json.Objects("curves", memory.curves(), [&](const MemoryCurve& curve) {
    json.Field("id", &curve - memory.curves().data());
    json.Field("process", curve.process);
    json.Field("name", curve.name);
    json.Field("isRelative", curve.is_relative);
    json.Field("isCount", curve.is_count);
    json.Field("isOfSnapshots", curve.heap.valid());
  });
  json.Objects("problems", trace.problems, [&](const Problem& problem) {
    json.Field("kind", problem.kind);
    json.Field("count", problem.count);
    json.Field("message", problem.Message());
    json.Field("cause", problem.cause);
  });
}

}  // namespace tracelode::viewer
