#include "formats/gecko/gecko_meta.h"

#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode::gecko {

using json::Elements;
using json::Member;
using json::TextOf;
using json::Value;

Module ModuleOf(const Value& library, StringPool& strings) {
  const auto text = [&](const char* key) { return TextOf(Member(library, key)); };
  const std::string_view path = text("path").empty() ? text("name") : text("path");
  Module module = {.path = strings.Intern(path == "linux-vdso.so.1" ? "[vdso]" : path),
                   .debug_id = strings.Intern(text("breakpadId"))};
  if (AsciiLower(text("debugName")).ends_with(".pdb")) {
    // Its code id is the link time, then the size.
    constexpr size_t kTimeDigits = 8;
    const std::string_view id = text("codeId");
    module.debug_file = strings.Intern(text("debugName"));
    module.link_time = static_cast<uint32_t>(ParseHex(id.substr(0, kTimeDigits)).value_or(0));
    module.size = ParseHex(id.substr(std::min(kTimeDigits, id.size()))).value_or(0);
  } else {
    module.build_id = strings.Intern(AsciiLower(text("codeId")));
  }
  return module;
}

int64_t UnixStartOf(const Value& meta) {
  constexpr int64_t kLatestMicrosecond = INT64_MAX / 2000;
  const int64_t start = json::ScaledNumberOf(Member(meta, "startTime"), 1000);
  return std::clamp<int64_t>(start, 0, kLatestMicrosecond) * 1000;
}

const Value::array_t& FieldsIn(const Value& schema) {
  return Elements(Member(schema, schema.contains("fields") ? "fields" : "data"));
}

void AddStringFields(const Value& meta, StringFields& fields) {
  for (const Value& schema : Elements(Member(meta, "markerSchema"))) {
    for (const Value& field : FieldsIn(schema)) {
      const std::string_view format = TextOf(Member(field, "format"));
      if (format == "unique-string" || format == "flow-id" || format == "terminating-flow-id")
        fields.emplace(TextOf(Member(schema, "name")), TextOf(Member(field, "key")));
    }
  }
}

std::vector<MarkerField> FieldsOf(const MarkerData& data, const StringFields& string_fields,
                                  const StringLookup& string_at, StringPool& strings) {
  std::vector<MarkerField> fields;
  const std::string_view type = data["type"].text;
  for (const auto& [name, text, value] : data.members()) {
    const StringIndex key = strings.Intern(name);
    if (value.is_number && string_fields.contains({type, name})) {
      fields.push_back({key, strings.Intern(string_at(value.whole_number))});
    } else if (value.is_text) {
      fields.push_back({key, strings.Intern(text)});
    } else if (value.truth) {
      fields.push_back({key, *value.truth});
    } else if (value.whole_number) {
      fields.push_back({key, static_cast<int64_t>(*value.whole_number)});
    } else if (json::AsWholeNumber(-value.number)) {
      fields.push_back({key, value.Scaled(1)});
    } else {
      fields.push_back({key, value.number});
    }
  }
  return fields;
}

}  // namespace tracelode::gecko
