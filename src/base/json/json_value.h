#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/inputs.h"
#include "base/json/json_limits.h"

// Reads JSON of any shape without throwing: what is missing or of another type is empty.
// nlohmann/json is slow to compile, so few files should include this.
namespace tracelode::json {

using Value = nlohmann::json;

// A discarded value if the text is not JSON, or is beyond a limit.
Value Parse(std::string_view text);

// Throws an Error that names the file.
Value ParseFile(const Input& file);

// As JSON on one line, in ASCII. Bytes that are not UTF-8 are replaced.
std::string AsciiTextOf(const Value& value);

inline const Value& Nothing() {
  static const Value kNothing;
  return kNothing;
}

inline const Value& Member(const Value& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? Nothing() : *found;
}

inline const Value::array_t& Elements(const Value& array) {
  static const Value::array_t kNoElements;
  return array.is_array() ? array.get_ref<const Value::array_t&>() : kNoElements;
}

inline const Value& Element(const Value& array, uint64_t position) {
  return position < Elements(array).size() ? array[position] : Nothing();
}

inline std::string_view TextOf(const Value& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

// As a position in an array, an id or an address.
inline std::optional<uint64_t> WholeNumberOf(const Value& value) {
  if (value.is_number_float()) return AsWholeNumber(value.get<double>());
  return value.is_number_unsigned() ? std::optional(value.get<uint64_t>()) : std::nullopt;
}

// The number × `scale`, bounded so that sums of a few cannot overflow.
inline int64_t ScaledNumberOf(const Value& value, double scale) {
  constexpr double kLimit = 1e18;
  return value.is_number() ? std::llround(std::clamp(value.get<double>() * scale, -kLimit, kLimit))
                           : 0;
}

}  // namespace tracelode::json
