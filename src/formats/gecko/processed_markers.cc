#include "formats/gecko/processed_markers.h"

#include <map>

#include "formats/gecko/gecko_meta.h"
#include "trace/engines/event_names.h"

namespace tracelode::gecko {
namespace {

using json::Member;
using json::TextOf;
using json::Value;

// Before version 30, a marker has one time, and its data says whether it is more than an instant.
void SetOldTimes(TimeNs time, const MarkerData& data, GeckoMarker& marker) {
  using Phase = GeckoMarker::Phase;
  const std::string_view interval = data["interval"].text;
  marker.time = {time, time};
  if (interval == "start") marker.phase = Phase::kBegin;
  if (interval == "end") marker.phase = Phase::kEnd;
  if (!data["startTime"].value.is_number || !data["endTime"].value.is_number) return;
  marker.time = {data["startTime"].value.Scaled(kMillisecond),
                 data["endTime"].value.Scaled(kMillisecond)};
  marker.phase = marker.time.empty() ? Phase::kInstant : Phase::kInterval;
}

// Our export numbers a marker's fields, and has its provider and their keys in its schema.
void RestoreExported(const Value& schema, const MarkerData& data, GeckoMarker& marker,
                     StringPool& strings) {
  marker.provider = strings.Intern(TextOf(Member(schema, "description")));
  for (const Value& field : FieldsIn(schema)) {
    marker.fields.push_back({strings.Intern(TextOf(Member(field, "label"))),
                             strings.Intern(data[TextOf(Member(field, "key"))].text)});
  }
}

// The key of the name, for a type that holds a page's own marks. samply's are SimpleMarkers.
const char* NameKeyOfUserTiming(std::string_view type) {
  if (type == "UserTiming" || type == "SimpleMarker") return "name";
  return type == "ConsoleTiming" ? "label" : nullptr;
}

}  // namespace

std::vector<GeckoMarker> MarkersOf(const ProcessedJson& profile, const ProcessedThread& thread,
                                   ProcessedStacks& stacks, StringPool& strings) {
  StringFields string_fields;
  AddStringFields(profile.meta, string_fields);
  std::map<std::string_view, const Value*> exported_schemas;
  if (profile.is_ours()) {
    for (const Value& schema : json::Elements(Member(profile.meta, "markerSchema")))
      exported_schemas[TextOf(Member(schema, "name"))] = &schema;
  }
  const StringLookup string_at = std::bind_front(&ProcessedStacks::StringAt, &stacks);
  HashMap<StringIndex, SliceCategory> categories;

  const ColumnTable& table = thread.markers;
  std::vector<GeckoMarker> markers;
  MarkerData data;
  for (size_t row = 0; row < table["name"].size(); ++row) {
    data.Read(row < thread.marker_data.size() ? std::string_view(thread.marker_data[row]) : "");
    GeckoMarker& marker = markers.emplace_back(
        GeckoMarker{.phase = static_cast<GeckoMarker::Phase>(table["phase"][row].value_or(0) % 4),
                    .time = {FromMilliseconds(table["startTime"].NumberAt(row)),
                             FromMilliseconds(table["endTime"].NumberAt(row))},
                    .name = strings.Intern(string_at(table["name"][row])),
                    .stack = stacks.StackAt(data.cause_stack())});
    if (const std::optional<double> time = table["time"].NumberAt(row))
      SetOldTimes(FromMilliseconds(time), data, marker);

    const std::string_view type = data["type"].text;
    if (const auto schema = exported_schemas.find(type); schema != exported_schemas.end()) {
      RestoreExported(*schema->second, data, marker, strings);
      const Value& category = ElementAt(Member(profile.meta, "categories"), table["category"][row]);
      marker.category =
          FindSliceCategory(TextOf(Member(category, "name"))).value_or(SliceCategory::kNone);
    } else if (const char* key = NameKeyOfUserTiming(type)) {
      const MarkerData::Member& name = data[key];
      marker.provider = strings.Intern(kUserTimingProvider);
      marker.name =
          strings.Intern(name.value.is_text ? name.text : string_at(name.value.whole_number));
    } else {
      auto [known, is_new] = categories.try_emplace(marker.name);
      if (is_new) known.value() = CategoryOfGeckoMarker(strings[marker.name]);
      marker.category = known->second;
      marker.provider = strings.Intern(kGeckoEvents);
      marker.fields = FieldsOf(data, string_fields, string_at, strings);
    }
  }
  return markers;
}

}  // namespace tracelode::gecko
