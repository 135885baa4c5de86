#pragma once

#include <cstddef>
#include <string_view>

#include "base/json/json_writer.h"
#include "trace/model/time.h"

// A table of the Firefox Profiler is an object of equally long arrays, and their length.
namespace tracelode::firefox {

inline double Milliseconds(TimeNs time) {
  return static_cast<double>(time) / 1e6;
}

inline void BeginTable(std::string_view name, size_t length, JsonWriter& json) {
  json.Key(name).BeginObject();
  json.Field("length", length);
}

template <typename Value>
void WriteSameValues(std::string_view name, size_t length, const Value& value, JsonWriter& json) {
  json.Key(name).BeginArray();
  for (size_t row = 0; row < length; ++row) json.Value(value);
  json.EndArray();
}

}  // namespace tracelode::firefox
