#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/column.h"
#include "base/io/inputs.h"
#include "base/json/json_stream.h"
#include "base/json/json_value.h"

// A Gecko profile's JSON, read as a stream. Its tables become columns of numbers, and the rest is
// small. A thread's strings come after its tables, so nothing can be interpreted on the way.
namespace tracelode::gecko {

// Rows are arrays, and a schema says which element is which. A row may also hold one object.
class JsonTable {
 public:
  // Has `pattern` fill the table that `current` gives.
  static void Follow(json::Pattern& pattern, const std::function<JsonTable&()>& current);

  size_t size() const { return row_starts_.size(); }
  // For an unknown name, a column without any number.
  uint64_t ColumnOf(const char* name) const;
  std::optional<double> NumberAt(size_t row, uint64_t column) const;
  // As a position in another table.
  std::optional<uint64_t> IndexAt(size_t row, uint64_t column) const;
  // As JSON text. Empty if the row has none.
  std::string_view ObjectOf(size_t row) const;

 private:
  struct RowStart {
    size_t cell = 0;
    size_t text = 0;
  };

  RowStart EndOf(size_t row) const {
    return row + 1 < size() ? row_starts_[row + 1] : RowStart{cells_.size(), objects_.size()};
  }

  std::string schema_;  // As JSON text.
  Column<RowStart> row_starts_;
  Column<double> cells_;  // NaN for anything but a number.
  std::string objects_;
};

struct JsonThread {
  std::optional<uint64_t> pid;
  std::optional<uint64_t> tid;
  std::string name;
  std::string process_name;
  std::string site_url;
  std::vector<std::string> strings;
  JsonTable frames;
  JsonTable stacks;
  JsonTable samples;
  JsonTable markers;
};

// NOLINTNEXTLINE(bugprone-exception-escape): an empty json::Value allocates nothing.
struct JsonProcess {
  json::Value meta;
  json::Value libraries;
  json::Value counters;
  bool has_threads = false;  // A list of them, even if that is empty.
  std::vector<JsonThread> threads;
};

// The parent comes first. Throws an Error if the JSON is damaged or beyond a limit.
std::vector<JsonProcess> ReadProcesses(const Input& file);

}  // namespace tracelode::gecko
