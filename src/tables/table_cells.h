#pragma once

#include <array>
#include <concepts>
#include <optional>

#include "tables/trace_tables.h"

// Turns the model's values into the cells of a row. What is missing becomes NULL.
namespace tracelode {

template <std::integral Integer>
TableCell CellOf(Integer number) {
  return static_cast<int64_t>(number);
}

inline TableCell CellOf(bool truth) {
  return truth;
}

inline TableCell CellOf(double number) {
  return number;
}

inline TableCell CellOf(std::string_view text) {
  return text.empty() ? TableCell() : text;
}

template <typename Tag>
TableCell CellOf(Index<Tag> index) {
  return index.valid() ? CellOf(index.value()) : TableCell();
}

template <typename Value>
TableCell CellOf(const std::optional<Value>& value) {
  return value ? CellOf(*value) : TableCell();
}

template <typename... Values>
void AddRow(const RowSink& sink, const Values&... values) {
  sink(std::array{CellOf(values)...});
}

template <typename Value>
std::optional<Value> Unless(Value unknown, Value value) {
  return value == unknown ? std::nullopt : std::optional(value);
}

}  // namespace tracelode
