#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "trace/model/schema.h"

// The parts of a pass over any table of the schema, however the table is stored.
namespace tracelode::schema {

template <typename Description>
concept HasKey = requires {
  typename Description::Key;
};

template <typename Description>
typename Description::Row RowAt(const Trace& trace, size_t position) {
  if constexpr (HasKey<Description>) {
    return Description::In(trace)[typename Description::Key(position)];
  } else {
    return Description::In(trace)[position];
  }
}

template <typename Description, typename Visit>
void ForEachRow(const Trace& trace, const Visit& visit, size_t first = 0) {
  for (size_t position = first; position < Description::In(trace).size(); ++position)
    visit(RowAt<Description>(trace, position));
}

// Returns the row's position, which is that of an equal row if the table shares them.
template <typename Description>
size_t AddRow(Trace& trace, const typename Description::Row& row) {
  auto& table = Description::In(trace);
  if constexpr (Description::kInfo.rows == Rows::kShared) {
    return table.Intern(row).value();
  } else if constexpr (requires { table.Add(row); }) {
    table.Add(row);
  } else {
    table.push_back(row);
  }
  return table.size() - 1;
}

// Not for shared rows.
template <typename Description>
void SetRow(Trace& trace, size_t position, const typename Description::Row& row) {
  auto& table = Description::In(trace);
  if constexpr (HasKey<Description>) {
    table[typename Description::Key(position)] = row;
  } else if constexpr (requires { table.Set(position, row); }) {
    table.Set(position, row);
  } else {
    table[position] = row;
  }
}

template <typename Description>
void SetStack(Trace& trace, size_t position, StackIndex stack) {
  typename Description::Row row = RowAt<Description>(trace, position);
  row.stack = stack;
  SetRow<Description>(trace, position, row);
}

template <typename Description, typename Change>
void ChangeRows(Trace& trace, const Change& change) {
  if constexpr (Description::kInfo.rows == Rows::kShared) {
    Description::In(trace).ChangeRows(change);
  } else {
    for (size_t position = 0; position < Description::In(trace).size(); ++position) {
      typename Description::Row row = RowAt<Description>(trace, position);
      change(row);
      SetRow<Description>(trace, position, row);
    }
  }
}

// Calls `visit` with each of the row's cells that is a `Cell`, such as a StackIndex.
template <typename Description, typename Cell, typename Row, typename Visit>
void ForEachCell(Row& row, const Visit& visit) {
  Description::Columns(row, [&]<typename Any>(auto /*role*/, Any& cell) {
    if constexpr (std::is_same_v<std::remove_const_t<Any>, Cell>) visit(cell);
  });
}

template <typename Description, typename Cell>
bool HasColumnOf() {
  bool has_one = false;
  const typename Description::Row row;
  ForEachCell<Description, Cell>(row, [&](const Cell& /*cell*/) { has_one = true; });
  return has_one;
}

template <typename Description, typename Cell, typename Change>
void ChangeCells(Trace& trace, const Change& change) {
  if (!HasColumnOf<Description, Cell>()) return;
  ChangeRows<Description>(trace, [&](auto& row) { ForEachCell<Description, Cell>(row, change); });
}

// From an event's first moment to its last.
template <typename Description>
TimeRange TimeOf(const typename Description::Row& row) {
  TimeRange time;
  Description::Columns(row, [&]<typename Role>(Role /*role*/, const auto& cell) {
    if constexpr (std::is_same_v<Role, Time>) time = {cell, cell};
    if constexpr (std::is_same_v<Role, End>) time.end = cell;
  });
  return time;
}

template <typename Description>
ThreadIndex ThreadOf(const typename Description::Row& row) {
  ThreadIndex owner;
  ForEachCell<Description, ThreadIndex>(row, [&](ThreadIndex thread) {
    if (!owner.valid()) owner = thread;
  });
  return owner;
}

}  // namespace tracelode::schema
