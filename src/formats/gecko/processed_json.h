#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/column.h"
#include "base/containers/text_list.h"
#include "base/io/inputs.h"
#include "base/json/json_value.h"

// A processed profile's JSON, read as a stream. Its tables become columns of numbers.
namespace tracelode::gecko {

// One of a table's arrays. A truth value is 0 or 1.
class NumberColumn {
 public:
  void Add(double number) { cells_.push_back(number); }  // NaN for none.

  size_t size() const { return cells_.size(); }
  // These two give nothing for a null, and beyond the column's end.
  std::optional<double> NumberAt(std::optional<uint64_t> row) const;
  // Also nothing for a negative number.
  std::optional<uint64_t> operator[](std::optional<uint64_t> row) const;

 private:
  Column<double> cells_;
};

struct ColumnTable {
  // An empty column if there is none of that name.
  const NumberColumn& operator[](std::string_view name) const;

  std::map<std::string, NumberColumn, std::less<>> columns;
  std::string weight_type;
};

// Each thread had these of its own, until one version after another moved them.
struct CodeTables {
  TextList strings;
  ColumnTable stacks;
  ColumnTable frames;
  ColumnTable functions;
  ColumnTable resources;
  ColumnTable sources;
  std::string libraries;  // As JSON text.
};

struct ProcessedThread {
  std::map<std::string, std::string, std::less<>> facts;  // Its plain members, as text.
  CodeTables code;
  ColumnTable samples;
  ColumnTable markers;
  TextList marker_data;  // As JSON text.
  ColumnTable js_allocations;
  ColumnTable native_allocations;

  std::string_view Fact(std::string_view key) const;
};

struct ProcessedCounter {
  std::string name;
  std::string category;
  std::string pid;
  ColumnTable samples;
};

// NOLINTNEXTLINE(bugprone-exception-escape): an empty json::Value allocates nothing.
struct ProcessedJson {
  json::Value meta;
  CodeTables shared;
  std::vector<ProcessedThread> threads;
  std::vector<ProcessedCounter> counters;
  uint64_t js_tracer_count = 0;

  // Whether Tracelode exported it.
  bool is_ours() const { return json::TextOf(json::Member(meta, "importedFrom")) == "Tracelode"; }
};

// Throws an Error if the JSON is damaged or beyond a limit.
ProcessedJson ReadProcessedJson(const Input& file);

}  // namespace tracelode::gecko
