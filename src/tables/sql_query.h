#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables/trace_tables.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tracelode {

// One SQLite statement that only reads.
class SqlQuery {
 public:
  // Throws a UsageError if it is anything else, or names what the tables lack.
  explicit SqlQuery(std::string text);

  std::vector<std::string> ColumnNames() const;
  // It can run once.
  void Run(const TableSource& source, const RowSink& sink);

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Closer>;

  Statement PrepareQuery() const;
  Statement Prepare(const std::string& text) const;
  void Execute(const std::string& text) const;
  // Returns whether there is a row.
  bool Step(const Statement& statement) const;
  void Fill(const TraceTable& table, const TableSource& source) const;

  std::string text_;
  std::unique_ptr<sqlite3, Closer> database_;
};

}  // namespace tracelode
