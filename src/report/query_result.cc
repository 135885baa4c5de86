#include "report/query_result.h"

#include <fmt/core.h>

#include "report/json_parts.h"
#include "report/page.h"
#include "report/text_table.h"
#include "tables/jsonl.h"

namespace tracelode {

void WriteQueryText(SqlQuery& query, const TableSource& source, Output& out) {
  std::vector<TextColumn> columns;
  for (std::string& name : query.ColumnNames()) columns.push_back({std::move(name)});
  std::vector<std::vector<std::string>> rows;
  query.Run(source, [&](std::span<const TableCell> row) {
    std::vector<std::string>& cells = rows.emplace_back();
    for (const TableCell& cell : row) {
      if (std::holds_alternative<std::string_view>(cell)) {
        columns[cells.size()].type = TextColumn::Type::kWord;
      }
      cells.push_back(std::visit(
          []<typename Value>(Value value) {
            if constexpr (std::is_same_v<Value, std::monostate>) {
              return std::string("NULL");
            } else {
              return fmt::format("{}", value);
            }
          },
          cell));
    }
  });
  TextTable table(std::move(columns));
  for (std::vector<std::string>& cells : rows) table.AddRow(std::move(cells));
  Page page = Page::For(out);
  table.Print(page);
}

void WriteQueryJson(SqlQuery& query, const TableSource& source, Output& out) {
  JsonWriter json(out);
  json.BeginObject();
  json.List("columns", query.ColumnNames());
  json.Key("rows").BeginArray();
  query.Run(source, [&](std::span<const TableCell> row) {
    json.BeginArray();
    for (const TableCell& cell : row) WriteCell(cell, json);
    json.EndArray();
  });
  json.EndArray();
  WriteProblems(source.trace.problems, json);
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
