#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/containers/table.h"
#include "base/io/output.h"

namespace tracelode {

// Streams one JSON document on one line. Any text is written as valid UTF-8.
class JsonWriter {
 public:
  explicit JsonWriter(Output& out) : out_(out) {}

  void BeginObject() { Open('{'); }
  void EndObject() { Close('}'); }
  void BeginArray() { Open('['); }
  void EndArray() { Close(']'); }

  // Names the next value of an object: json.Key("rows").BeginArray().
  JsonWriter& Key(std::string_view name);

  void Value(std::string_view text);
  void Value(const char* text) { Value(std::string_view(text)); }
  // JSON has no NaN or infinity; they become text.
  void Value(double number);
  // With a decimal point even if it is whole, for readers that infer types.
  void Real(double number);
  void Value(bool truth) { Token(truth ? "true" : "false"); }
  void Value(std::nullopt_t /*nothing*/) { Token("null"); }

  template <std::integral Integer>
  void Value(Integer number) {
    Token(std::to_string(number));
  }

  // Null if it refers to no row.
  template <typename Tag>
  void Value(Index<Tag> index) {
    Value(index.valid() ? std::optional(index.value()) : std::nullopt);
  }

  template <typename T>
  void Value(const std::optional<T>& value) {
    if (value) {
      Value(*value);
    } else {
      Value(std::nullopt);
    }
  }

  template <typename T>
  void Field(std::string_view name, const T& value) {
    Key(name).Value(value);
  }

  // An array of what `value_of` gives for each row.
  template <typename Rows, typename ValueOf = std::identity>
  void List(std::string_view name, const Rows& rows, const ValueOf& value_of = {}) {
    Key(name).BeginArray();
    for (const auto& row : rows) Value(std::invoke(value_of, row));
    EndArray();
  }

  // An array of objects, whose fields `write_fields` gives for each row.
  template <typename Rows, typename WriteFields>
  void Objects(std::string_view name, const Rows& rows, const WriteFields& write_fields) {
    Key(name).BeginArray();
    for (const auto& row : rows) {
      BeginObject();
      write_fields(row);
      EndObject();
    }
    EndArray();
  }

  // Ends the line and passes on what is still buffered.
  void Finish();

 private:
  void Token(std::string_view token);
  void Open(char bracket);
  void Close(char bracket);

  Output& out_;
  std::string buffer_;
  bool needs_comma_ = false;
};

}  // namespace tracelode
