#include "export/firefox/marker_writer.h"

#include <fmt/core.h>

#include "export/firefox/categories.h"
#include "export/firefox/columns.h"

namespace tracelode::firefox {
namespace {

// A field's own name could be one that the profiler gives a meaning, such as "type".
std::string KeyOfField(size_t position) {
  return fmt::format("field{}", position);
}

}  // namespace

MarkerWriter::MarkerWriter(const Trace& trace,
                           const Table<ThreadIndex, std::vector<const Marker*>>& markers)
    : trace_(trace) {
  for (const std::vector<const Marker*>& of_thread : markers) {
    for (const Marker* marker : of_thread) {
      const auto [schema, is_new] = schema_names_.try_emplace(ShapeOf(*marker));
      if (!is_new) continue;
      schema->second = fmt::format("{} {}", trace.strings[marker->provider], schema_names_.size());
    }
  }
}

MarkerWriter::Shape MarkerWriter::ShapeOf(const Marker& marker) const {
  Shape shape = {marker.provider, {}};
  for (const MarkerField& field : trace_.markers.FieldsOf(marker))
    shape.second.push_back(field.key);
  return shape;
}

void MarkerWriter::WriteSchemas(JsonWriter& json) const {
  json.Objects("markerSchema", schema_names_, [&](const auto& schema) {
    const auto& [provider, keys] = schema.first;
    std::vector<std::string_view> places = {"marker-chart", "marker-table"};
    if (trace_.strings[provider] == kUserTimingProvider) places.emplace_back("timeline-overview");
    json.Field("name", schema.second);
    json.List("display", places);
    json.Field("chartLabel", "{marker.name}");
    json.Field("description", trace_.strings[provider]);
    size_t position = 0;
    json.Objects("fields", keys, [&](StringIndex key) {
      json.Field("key", KeyOfField(position++));
      json.Field("label", trace_.strings[key]);
      json.Field("format", "string");
    });
  });
}

void MarkerWriter::WriteTable(std::span<const Marker* const> markers, SharedTables& tables,
                              JsonWriter& json) const {
  BeginTable("markers", markers.size(), json);
  json.List("name", markers,
            [&](const Marker* marker) { return tables.RowOf(trace_.strings[marker->name]); });
  json.List("startTime", markers,
            [](const Marker* marker) { return Milliseconds(marker->time.begin); });
  json.List("endTime", markers, [](const Marker* marker) {
    return marker->is_interval ? std::optional(Milliseconds(marker->time.end)) : std::nullopt;
  });
  json.List("phase", markers, [](const Marker* marker) { return marker->is_interval ? 1 : 0; });
  json.List("category", markers, [](const Marker* marker) { return CategoryOf(marker->category); });
  json.Objects("data", markers, [&](const Marker* marker) { WriteData(*marker, tables, json); });
  json.EndObject();
}

void MarkerWriter::WriteData(const Marker& marker, SharedTables& tables, JsonWriter& json) const {
  json.Field("type", schema_names_.at(ShapeOf(marker)));
  size_t position = 0;
  for (const MarkerField& field : trace_.markers.FieldsOf(marker)) {
    // As text, since a JavaScript number would round a 64-bit one.
    VisitValue(field, trace_.strings,
               [&](auto value) { json.Field(KeyOfField(position++), fmt::format("{}", value)); });
  }
  if (!marker.stack.valid()) return;
  json.Key("cause").BeginObject();
  json.Field("time", Milliseconds(marker.time.begin));
  json.Field("stack", tables.RowOf(marker.stack));
  json.EndObject();
}

}  // namespace tracelode::firefox
