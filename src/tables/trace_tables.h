#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/select/selection.h"
#include "analysis/stacks/functions.h"
#include "tables/stack_numbers.h"
#include "trace/model/trace.h"

// A trace as the tables of docs/reference/sql.md. Queries rely on their names and columns: only add
// to them.
namespace tracelode {

using TableCell = std::variant<std::monostate, int64_t, double, bool, std::string_view>;
// The texts last only as long as the call.
using RowSink = std::function<void(std::span<const TableCell>)>;

struct TableSource {
  TableSource(const Trace& whole, const Selection& part)
      : trace(whole), selection(part), functions(whole), stacks(whole, part, functions) {}

  const Trace& trace;
  const Selection& selection;
  const Functions functions;
  const StackNumbers stacks;
};

struct TraceTable {
  std::string_view name;
  std::string columns;  // As in CREATE TABLE.
  void (*list_rows)(const TableSource& source, const RowSink& sink);

  std::vector<std::string_view> ColumnNames() const;
};

std::span<const TraceTable> AllTables();

}  // namespace tracelode
