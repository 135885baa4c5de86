#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "base/json/json_value.h"
#include "formats/gecko/marker_data.h"
#include "trace/model/trace.h"

// The small parts that Gecko's own profiles and processed ones have in common.
namespace tracelode::gecko {

constexpr const char* kMonotonicStart = "startTimeAsClockMonotonicNanosecondsSinceBoot";

constexpr ProblemKind kUnknownStacks = {"malformed_records",
                                        "Samples that refer to a stack that is not in the profile",
                                        "They show as [truncated]."};

constexpr ProblemKind kNoCpuUse = {
    "cpu_use_unknown", "Samples of threads that have no CPU usage in the Gecko profile",
    "They count as running unless a label says that they are idle, so some sleep counts as CPU "
    "time. 'tracelode record --gecko' samples only what runs."};

inline const json::Value& ElementAt(const json::Value& array, std::optional<uint64_t> position) {
  return json::Element(array, position.value_or(UINT64_MAX));
}

inline OsId IdOf(std::optional<uint64_t> id) {
  return id && *id <= UINT32_MAX ? static_cast<OsId>(*id) : kUnknownOsId;
}

// From an element of "libs". Its size is left to the caller.
Module ModuleOf(const json::Value& library, StringPool& strings);

int64_t UnixStartOf(const json::Value& meta);

// The marker fields whose numbers stand for strings, by the marker's type and the field's key.
using StringFields = std::set<std::pair<std::string_view, std::string_view>>;

// A marker schema's list of fields.
const json::Value::array_t& FieldsIn(const json::Value& schema);
void AddStringFields(const json::Value& meta, StringFields& fields);

using StringLookup = std::function<std::string_view(std::optional<uint64_t> index)>;

// The plain values in a marker's data.
std::vector<MarkerField> FieldsOf(const MarkerData& data, const StringFields& string_fields,
                                  const StringLookup& string_at, StringPool& strings);

}  // namespace tracelode::gecko
