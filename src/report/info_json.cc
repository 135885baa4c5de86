#include <fmt/core.h>

#include <optional>
#include <variant>

#include "base/json/json_writer.h"
#include "base/text/units.h"
#include "report/info.h"
#include "report/json_parts.h"

namespace tracelode {
namespace {

void WriteTotals(const EventTotals& totals, JsonWriter& json) {
  json.Field("samples", totals.samples);
  json.Field("idle_samples", totals.idle_samples);
  json.Field("samples_with_stack", totals.samples_with_stack);
  json.Field("inferred_samples", totals.inferred_samples);
  json.Field("waits", totals.waits);
  json.Field("marker_count", totals.markers);
}

void WriteLifetime(TimeRange lifetime, JsonWriter& json) {
  const auto if_seen = [](TimeNs time) {
    return time == kBeforeTrace || time == kAfterTrace ? std::nullopt : std::optional(time);
  };
  json.Field("start_ns", if_seen(lifetime.begin));
  json.Field("end_ns", if_seen(lifetime.end));
}

void WriteFiles(std::string_view key, const std::vector<SourceFile>& files, JsonWriter& json) {
  json.Key(key).BeginArray();
  for (const SourceFile& file : files) {
    json.BeginObject();
    json.Field("name", file.name);
    json.Field("bytes", file.size);
    json.EndObject();
  }
  json.EndArray();
}

void WriteCommandEnd(CommandEnd end, JsonWriter& json) {
  const auto code_if = [&](CommandEnd::Kind kind) {
    return end.kind == kind ? std::optional(end.code) : std::nullopt;
  };
  json.Field("command_end", TextOrNull(NameOf(end.kind)));
  json.Field("exit_status", code_if(CommandEnd::Kind::kExited));
  json.Field("signal", code_if(CommandEnd::Kind::kSignalled));
}

void WriteRecording(const Recording& recording, JsonWriter& json) {
  json.Field("format", recording.format);
  WriteFiles("files", recording.files, json);
  json.Field("original_format", TextOrNull(recording.original_format));
  WriteFiles("original_files", recording.original_files, json);
  json.Field("system", TextOrNull(recording.system));
  json.Field("host", TextOrNull(recording.host));
  json.Field("cpus", recording.cpu_count);
  const std::optional<WallTime>& start = recording.start;
  json.Field("start_time",
             TextOrNull(start ? FormatUtc(start->unix_seconds, start->nanoseconds) : ""));
  json.Field("duration_ns", recording.duration);
  json.Field("records", recording.records);
  WriteCommandEnd(recording.command_end, json);
}

void WriteProcess(const Trace& trace, const ProcessSummary& summary, JsonWriter& json) {
  const Process& process = trace.processes[summary.process];
  json.BeginObject();
  json.Field("pid", process.pid);
  json.Field("name", trace.ProcessName(summary.process));
  json.Field("role", TextOrNull(trace.strings[process.role]));
  json.Field("site", TextOrNull(trace.strings[process.site]));
  json.Field("parent_pid", process.parent_pid);
  json.Field("command_line", TextOrNull(trace.strings[process.command_line]));
  WriteLifetime(process.lifetime, json);
  WriteTotals(summary.totals, json);
  json.Key("threads").BeginArray();
  for (const ThreadSummary& thread_summary : summary.threads) {
    const Thread& thread = trace.threads[thread_summary.thread];
    json.BeginObject();
    json.Field("tid", thread.tid);
    json.Field("name", TextOrNull(trace.strings[thread.name]));
    WriteLifetime(thread.lifetime, json);
    WriteTotals(thread_summary.totals, json);
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
}

void WriteModule(const Trace& trace, ModuleIndex index, JsonWriter& json) {
  const Module& module = trace.modules[index];
  json.BeginObject();
  json.Field("name", trace.ModuleName(index));
  json.Field("path", trace.strings[module.path]);
  json.Field("size", module.size);
  json.Field("link_time", module.link_time);
  json.Field("kernel", module.is_kernel);
  json.Field("debug_file", TextOrNull(trace.strings[module.debug_file]));
  json.Field("debug_id", TextOrNull(trace.strings[module.debug_id]));
  json.Field("build_id", TextOrNull(trace.strings[module.build_id]));
  const ModuleSymbols symbols = trace.symbols.of_module.GetOrDefault(index);
  json.Field("symbols", NameOf(symbols.detail));
  json.Field("symbols_from", TextOrNull(trace.strings[symbols.source]));
  json.EndObject();
}

void WriteProvider(const Trace& /*trace*/, const EventProvider& provider, JsonWriter& json) {
  json.BeginObject();
  json.Field("id", provider.id);
  json.Field("name", TextOrNull(provider.name));
  json.Field("records", provider.RecordCount());
  json.Key("events").BeginArray();
  for (const EventCount& event : provider.events) {
    json.BeginObject();
    json.Field("id", event.id);
    json.Field("opcode", event.opcode);
    json.Field("records", event.count);
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
}

void WriteAllocator(const Trace& trace, const AllocatorSummary& allocator, JsonWriter& json) {
  const Heap& heap = allocator.first;
  const bool is_by_count = heap.sampling == HeapSampling::kByCount;
  const bool is_by_bytes = !is_by_count && heap.sampling != HeapSampling::kNone;
  json.BeginObject();
  json.Field("name", trace.strings[heap.name]);
  json.Field("kind", NameOf(heap.kind));
  json.Field("bytes_per_sample", is_by_bytes ? std::optional(heap.interval) : std::nullopt);
  json.Field("blocks_per_sample", is_by_count ? std::optional(heap.interval) : std::nullopt);
  json.Field("heaps", allocator.heaps);
  json.Field("recorded_blocks", allocator.blocks);
  json.Field("snapshots", allocator.snapshots);
  json.Field("older_frees", allocator.older_frees);
  json.EndObject();
}

void WriteMarkerName(const Trace& trace, const MarkerSummary& named, JsonWriter& json) {
  json.BeginObject();
  json.Field("provider", trace.strings[named.provider]);
  json.Field("name", trace.strings[named.name]);
  json.Field("count", named.count);
  json.Field("intervals", named.intervals);
  json.Field("duration_ns", named.duration);
  json.EndObject();
}

void WriteMarker(const Trace& trace, const Functions& functions, const Marker& marker,
                 JsonWriter& json) {
  const Thread& thread = trace.threads[marker.thread];
  json.BeginObject();
  json.Field("provider", trace.strings[marker.provider]);
  json.Field("name", trace.strings[marker.name]);
  json.Field("category", TextOrNull(NameOf(marker.category)));
  json.Field("pid", trace.processes[thread.process].pid);
  json.Field("tid", thread.tid);
  json.Field("start_ns", marker.time.begin);
  json.Field("end_ns", marker.is_interval ? std::optional(marker.time.end) : std::nullopt);
  json.Key("fields").BeginObject();
  for (const MarkerField& field : trace.markers.FieldsOf(marker)) {
    json.Key(trace.strings[field.key]);
    VisitValue(field, trace.strings, [&](auto value) { json.Value(value); });
  }
  json.EndObject();
  WriteStack(functions, marker.stack, json);
  json.EndObject();
}

}  // namespace

void WriteInfoJson(const Trace& trace, const Summary& summary, const InfoListings& listings,
                   Output& out) {
  JsonWriter json(out);
  const auto write_list = [&](std::string_view key, const auto& items, const auto& write_item) {
    json.Key(key).BeginArray();
    for (const auto& item : items) write_item(trace, item, json);
    json.EndArray();
  };

  json.BeginObject();
  WriteRecording(trace.recording, json);
  WriteTotals(summary.totals, json);
  json.Field("jit_functions", summary.jit_functions);
  WriteProblems(trace.problems, json);
  write_list("processes", summary.processes, WriteProcess);
  write_list("modules", summary.modules, WriteModule);
  write_list("providers", trace.recording.providers, WriteProvider);
  write_list("marker_names", summary.marker_names, WriteMarkerName);
  write_list("allocators", summary.allocators, WriteAllocator);
  json.Objects("stack_events", trace.stack_event_types.indexes(), [&](StackEventTypeIndex type) {
    json.Field("name", trace.strings[trace.stack_event_types[type].name]);
    json.Field("unit", NameOf(trace.stack_event_types[type].unit));
    json.Field("total", summary.stack_event_totals[type]);
  });
  json.Field("vm_events", summary.vm_events);
  json.Field("vm_source",
             TextOrNull(trace.vm.spaces.empty() ? "" : NameOf(trace.vm.spaces.begin()->source)));
  json.List("counter_names", summary.counter_names);
  if (listings.markers) {
    const Functions functions(trace);
    json.Key("markers").BeginArray();
    for (const Marker* marker : summary.markers) WriteMarker(trace, functions, *marker, json);
    json.EndArray();
  }
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
