#include <algorithm>
#include <span>

#include "analysis/objects/snapshot_choice.h"
#include "report/json_parts.h"
#include "report/object_report.h"

namespace tracelode {
namespace {

std::optional<uint32_t> UnlessZero(uint32_t number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

std::optional<size_t> NumberOrNull(const Trace& trace, const GraphSnapshot* snapshot) {
  return snapshot == nullptr ? std::nullopt : std::optional(NumberOf(trace, *snapshot));
}

void WritePlace(const HeapGraph& graph, uint32_t index, JsonWriter& json) {
  const ScriptPlace& place = graph.places[index];
  json.Field("url", TextOrNull(graph.names[place.url]));
  json.Field("line", UnlessZero(place.line));
}

template <typename Row>
std::span<const Row> FirstRows(const std::vector<Row>& rows, size_t most) {
  return std::span(rows).first(std::min(rows.size(), most));
}

void WriteClasses(const ObjectReport& report, JsonWriter& json) {
  json.Objects("classes", FirstRows(report.classes, report.question.most_classes),
               [&](const ClassTotal& total) {
                 const ObjectClass& known = report.heap.kinds.classes[total.object_class];
                 json.Field("name", known.name);
                 WritePlace(report.heap.graph, known.place, json);
                 json.Field("count", total.self.count);
                 json.Field("self_bytes", total.self.bytes);
                 json.Field("retained_bytes", total.retained_bytes);
               });
}

void WriteChange(const ClassGrowth& row, JsonWriter& json) {
  json.Field("count_before", row.before.count);
  json.Field("count_after", row.after.count);
  json.Field("bytes_before", row.before.bytes);
  json.Field("bytes_after", row.after.bytes);
  json.Field("new_count", row.added.count);
  json.Field("new_bytes", row.added.bytes);
}

void WriteGrowth(const ObjectReport& report, JsonWriter& json) {
  if (!report.growth) return json.Field("growth", std::nullopt);
  json.Key("growth").BeginObject();
  json.Field("since", NumberOrNull(report.trace, report.question.since));
  json.Field("until", NumberOrNull(report.trace, report.question.until));
  json.Field("is_one_heap", report.growth->is_one_heap);
  WriteChange(report.growth->total, json);
  json.Objects("classes", FirstRows(report.growth->classes, report.question.most_classes),
               [&](const ClassGrowth& row) {
                 json.Field("name", row.name);
                 json.Field("url", TextOrNull(row.url));
                 json.Field("line", UnlessZero(row.line));
                 WriteChange(row, json);
               });
  json.EndObject();
}

void WriteStep(const HeapAnalysis& heap, const KeeperStep& reached, JsonWriter& json) {
  const PathStep& step = heap.paths.steps[reached.step];
  const ObjectKind* kind = step.kind.valid() ? &heap.kinds.kinds[step.kind] : nullptr;
  json.Field("label", DescribeStep(step, heap.graph, heap.kinds));
  json.Field("via", NameOf(step.holding));
  json.Field("name", TextOrNull(heap.graph.names[step.name]));
  json.Field("object", TextOrNull(kind == nullptr ? std::string_view() : kind->name));
  WritePlace(heap.graph, kind == nullptr ? 0 : kind->place, json);
  json.Field("count", reached.count);
  json.Field("bytes", reached.bytes);
}

void WriteKeepers(const ObjectReport& report, JsonWriter& json) {
  json.Objects("paths", IndexRange<size_t>(report.keepers.size()), [&](size_t number) {
    const Keeper& keeper = report.keepers[number];
    json.Field("bytes", keeper.kept.bytes);
    json.Field("count", keeper.kept.count);
    json.Objects("steps", keeper.path,
                 [&](const KeeperStep& step) { WriteStep(report.heap, step, json); });
    json.Field("sampled_count", report.makers[number].sampled_count);
    json.Objects("allocated_by", report.makers[number].functions, [&](const Makers::Maker& maker) {
      json.Field("function", report.functions.Describe(maker.function).label);
      json.Field("least_count", maker.least_count);
    });
  });
}

}  // namespace

void WriteObjectReport(const ObjectReport& report, JsonWriter& json) {
  json.Field("snapshot", NumberOf(report.trace, report.heap.snapshot));
  json.Field("total_count", report.heap.graph.size());
  json.Field("total_bytes", report.heap.dominators.retained_bytes[HeapGraph::kRoot]);
  json.Field("detached_count", report.detached.count);
  json.Field("detached_bytes", report.detached.bytes);
  WriteClasses(report, json);
  WriteGrowth(report, json);
  WriteKeepers(report, json);
}

void WriteSnapshotList(const Trace& trace, JsonWriter& json) {
  json.Objects("snapshots", trace.graphs.snapshots, [&](const GraphSnapshot& snapshot) {
    json.Field("number", NumberOf(trace, snapshot));
    json.Field("name", trace.strings[snapshot.name]);
    json.Field("time_ns", snapshot.time);
    WriteThread("thread", trace, snapshot.thread, json);
    json.Field("count", snapshot.graph->size());
    json.Field("bytes", snapshot.graph->TotalBytes());
  });
}

}  // namespace tracelode
