#include "tables/sql_query.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

// Read-only is not enough: ATTACH and some pragmas count as that, and reach files.
int AllowOnlyReading(void* /*context*/, int action, const char* subject, const char* /*detail*/,
                     const char* /*database*/, const char* /*view*/) {
  const bool reads = action == SQLITE_SELECT || action == SQLITE_READ ||
                     action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE;
  const bool describes = action == SQLITE_PRAGMA && AsciiLower(subject) == "table_info";
  // SQLite declares a table-valued function, such as json_each, in this way.
  const bool declares = action == SQLITE_UPDATE && std::string_view(subject) == "sqlite_master";
  return reads || describes || declares ? SQLITE_OK : SQLITE_DENY;
}

void Bind(sqlite3_stmt* statement, int position, const TableCell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    sqlite3_bind_int64(statement, position, *integer);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    sqlite3_bind_double(statement, position, *real);
  } else if (const auto* truth = std::get_if<bool>(&cell)) {
    sqlite3_bind_int(statement, position, int{*truth});
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    sqlite3_bind_text64(statement, position, text->data(), text->size(), nullptr, SQLITE_UTF8);
  } else {
    sqlite3_bind_null(statement, position);
  }
}

TableCell ResultCell(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    default:
      const auto* text = static_cast<const char*>(sqlite3_column_blob(statement, column));
      return std::string_view(text, sqlite3_column_bytes(statement, column));
  }
}

}  // namespace

void SqlQuery::Closer::operator()(sqlite3* database) const {
  sqlite3_close(database);
}

void SqlQuery::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

SqlQuery::SqlQuery(std::string text) : text_(std::move(text)) {
  sqlite3* database = nullptr;
  const int status =
      sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) throw Error(fmt::format("SQLite: {}", sqlite3_errstr(status)));
  // Otherwise a mistyped "name" is taken for a string.
  sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  Execute("PRAGMA journal_mode = OFF");
  for (const TraceTable& table : AllTables()) {
    Execute(fmt::format("CREATE TABLE {} ({})", table.name, table.columns));
  }
  PrepareQuery();
}

std::vector<std::string> SqlQuery::ColumnNames() const {
  const Statement query = PrepareQuery();
  std::vector<std::string> names(sqlite3_column_count(query.get()));
  for (size_t column = 0; column < names.size(); ++column) {
    names[column] = sqlite3_column_name(query.get(), static_cast<int>(column));
  }
  return names;
}

void SqlQuery::Run(const TableSource& source, const RowSink& sink) {
  // Real tables, unlike virtual ones, get indexes for their joins. Filling one takes time, and a
  // query cannot read a table without naming it.
  const std::string lower = AsciiLower(text_);
  sqlite3_set_authorizer(database_.get(), nullptr, nullptr);
  Execute("BEGIN");
  for (const TraceTable& table : AllTables()) {
    if (lower.find(table.name) != std::string::npos) Fill(table, source);
  }
  Execute("COMMIT");

  const Statement query = PrepareQuery();
  std::vector<TableCell> row(sqlite3_column_count(query.get()));
  while (Step(query)) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = ResultCell(query.get(), static_cast<int>(column));
    }
    sink(row);
  }
}

SqlQuery::Statement SqlQuery::PrepareQuery() const {
  sqlite3_set_authorizer(database_.get(), AllowOnlyReading, nullptr);
  sqlite3_stmt* first = nullptr;
  const char* rest = nullptr;
  const int status = sqlite3_prepare_v2(database_.get(), text_.c_str(), -1, &first, &rest);
  Statement query(first);
  if (status == SQLITE_AUTH || (query && sqlite3_stmt_readonly(first) == 0)) {
    throw UsageError("the query must be a SELECT, since the tables are read-only");
  }
  if (status != SQLITE_OK) {
    throw UsageError(fmt::format("the query is wrong: {}; 'tracelode sql --help' lists the tables",
                                 sqlite3_errmsg(database_.get())));
  }
  if (!query) throw UsageError("the query is empty");

  sqlite3_stmt* second = nullptr;
  const int second_status = sqlite3_prepare_v2(database_.get(), rest, -1, &second, nullptr);
  if (Statement(second) || second_status != SQLITE_OK) {
    throw UsageError("the query must be one statement");
  }
  return query;
}

SqlQuery::Statement SqlQuery::Prepare(const std::string& text) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    throw Error(fmt::format("SQLite: {}", sqlite3_errmsg(database_.get())));
  }
  return Statement(statement);
}

void SqlQuery::Execute(const std::string& text) const {
  Step(Prepare(text));
}

bool SqlQuery::Step(const Statement& statement) const {
  const int status = sqlite3_step(statement.get());
  if (status == SQLITE_ROW || status == SQLITE_DONE) return status == SQLITE_ROW;
  throw Error(fmt::format("the query failed: {}", sqlite3_errmsg(database_.get())));
}

void SqlQuery::Fill(const TraceTable& table, const TableSource& source) const {
  const std::vector<std::string_view> names = table.ColumnNames();
  const Statement insert = Prepare(fmt::format("INSERT INTO {} VALUES ({})", table.name,
                                               fmt::join(std::string(names.size(), '?'), ",")));
  table.list_rows(source, [&](std::span<const TableCell> row) {
    int position = 0;
    for (const TableCell& cell : row) Bind(insert.get(), ++position, cell);
    Step(insert);
    sqlite3_reset(insert.get());
  });
  // SQLite makes indexes by itself only for equality, and these are asked for in ranges.
  for (const std::string_view column : {"stack_id", "time_ns"}) {
    const bool is_wanted = AsciiLower(text_).find(column) != std::string::npos;
    if (is_wanted && std::find(names.begin(), names.end(), column) != names.end()) {
      Execute(fmt::format("CREATE INDEX {0}_by_{1} ON {0} ({1})", table.name, column));
    }
  }
}

}  // namespace tracelode
