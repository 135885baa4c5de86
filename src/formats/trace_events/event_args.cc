#include "formats/trace_events/event_args.h"

#include <algorithm>
#include <array>
#include <memory>

#include "trace/engines/event_names.h"

namespace tracelode::trace_events {
namespace {

using json::Scalar;

// Beside those that a marker keeps, these are what EventImport looks for.
bool IsWantedDetail(std::string_view key) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"documents", "jsEventListeners", "jsHeapSizeUsed", "message",
                                       "nodes", "processId", "requestId"});
  return std::find(kKeys.begin(), kKeys.end(), key) != kKeys.end() || !KeptFieldKey(key).empty();
}

void FollowFields(json::Pattern& object, bool (*is_wanted)(std::string_view key), EventArgs& args,
                  StringPool& strings) {
  const auto key = std::make_shared<std::string>();
  json::Pattern& member = object.OtherMembers();
  member.on_key = [key, is_wanted, &args](std::string_view met) {
    constexpr size_t kMostFields = 64;
    if (args.fields.size() == kMostFields || !is_wanted(met)) return false;
    *key = met;
    return true;
  };
  member.on_value = [key, &args, &strings](const Scalar& value) {
    MarkerField field;
    if (value.whole_number) {
      field.value = *value.whole_number;
    } else if (value.is_number) {
      field.value = value.number;
    } else if (value.truth) {
      field.value = *value.truth;
    } else if (!value.text.empty()) {
      field.value = strings.Intern(AsFieldText(value.text));
    } else {
      return;
    }
    field.key = strings.InternNarrow(AsBytes(*key));
    args.fields.push_back(field);
  };
}

void FollowProfile(json::Pattern& data, EventArgs& args) {
  static constexpr double kMicrosecond = 1000;
  v8::ProfileSamples& samples = args.samples;
  json::Pattern& profile = data["cpuProfile"];
  json::Pattern& node = profile["nodes"].Elements();
  node.on_value = [&](const Scalar& value) {
    if (value.is_object) args.nodes.emplace_back();
  };
  v8::FollowNode(node, [&]() -> v8::ProfileNode& { return args.nodes.back(); });
  profile["samples"].Elements().on_value = [&](const Scalar& id) {
    samples.node_ids.push_back(id.whole_number.value_or(UINT64_MAX));
  };
  // The first is a chunk's, and the second that of a whole profile.
  for (json::Pattern* owner : {&data, &profile}) {
    (*owner)["timeDeltas"].Elements().on_value = [&](const Scalar& delta) {
      samples.deltas.push_back(delta.Scaled(kMicrosecond));
    };
  }
  profile["startTime"].on_value = [&](const Scalar& time) {
    samples.edges.begin = time.Scaled(kMicrosecond);
  };
  data["lines"].Elements().on_value = [&](const Scalar& line) {
    samples.lines.push_back(static_cast<uint32_t>(line.whole_number.value_or(0)));
  };
}

void FollowPages(json::Pattern& frames, EventArgs& args) {
  json::Pattern& frame = frames.Elements();
  frame.on_value = [&](const Scalar& /*start*/) { args.pages.emplace_back(); };
  frame["processId"].on_value = [&](const Scalar& pid) { args.pages.back().pid = pid.Scaled(1); };
  frame["url"].on_value = [&](const Scalar& url) { args.pages.back().url = AsFieldText(url.text); };
}

}  // namespace

void EventArgs::Clear() {
  fields.clear();
  pages.clear();
  memory_dump.clear();
  nodes.clear();
  samples = {};
}

void FollowArgs(json::Pattern& pattern, EventArgs& args, StringPool& strings) {
  // A snapshot is a screenshot, in base 64.
  FollowFields(
      pattern, [](std::string_view key) { return key != "snapshot"; }, args, strings);
  json::Pattern& data = pattern["data"];
  FollowFields(data, IsWantedDetail, args, strings);
  FollowProfile(data, args);
  FollowPages(data["frames"], args);
  FollowFields(pattern["beginData"], IsWantedDetail, args, strings);
  // Our own export has a marker's fields here.
  FollowFields(
      pattern["fields"], [](std::string_view /*key*/) { return true; }, args, strings);
  pattern["dumps"].on_text = [&](std::string_view text) { args.memory_dump = text; };
}

const MarkerField* FindField(const EventArgs& args, std::string_view key,
                             const StringPool& strings) {
  const auto found =
      std::find_if(args.fields.begin(), args.fields.end(),
                   [&](const MarkerField& field) { return strings[field.key] == key; });
  return found == args.fields.end() ? nullptr : &*found;
}

std::optional<int64_t> RoundedNumberOf(const MarkerField* field) {
  if (field == nullptr) return std::nullopt;
  if (const auto* whole = std::get_if<uint64_t>(&field->value))
    return static_cast<int64_t>(std::min<uint64_t>(*whole, INT64_MAX));
  if (const auto* other = std::get_if<double>(&field->value))
    return Scalar{.number = *other}.Scaled(1);
  return std::nullopt;
}

StringIndex TextOf(const MarkerField* field) {
  const auto* text = field == nullptr ? nullptr : std::get_if<StringIndex>(&field->value);
  return text == nullptr ? StringIndex() : *text;
}

}  // namespace tracelode::trace_events
