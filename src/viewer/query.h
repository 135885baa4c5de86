#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "base/containers/table.h"
#include "trace/model/trace.h"

namespace tracelode::viewer {

// The parameters of one request. They come from the address bar, so a reader throws a UsageError
// for a value that is malformed or names no row.
class Query {
 public:
  explicit Query(const std::multimap<std::string, std::string>& parameters)
      : parameters_(parameters) {}

  // Empty if it is absent.
  std::string Text(const std::string& key) const;
  std::vector<std::string> Texts(const std::string& key) const;
  bool Flag(const std::string& key) const { return Text(key) == "1"; }
  int64_t Number(const std::string& key, int64_t lowest, int64_t highest, int64_t if_absent) const;
  std::optional<uint64_t> Address(const std::string& key) const;
  // From "from" and "to", in nanoseconds.
  TimeRange Time(TimeRange if_absent = {}) const;

  // Numbers with commas between them, or "x" and a bitmap: see ExpandBitmap().
  template <typename IndexType>
  std::vector<IndexType> Rows(const std::string& key, size_t table_size) const {
    std::vector<IndexType> rows;
    const std::string list = ExpandBitmap(key, Text(key));
    for (const std::string_view part : PartsOf(list))
      rows.emplace_back(ParseRow(key, part, table_size));
    return rows;
  }
  // None if it is absent.
  template <typename IndexType>
  IndexType Row(const std::string& key, size_t table_size) const {
    const std::string text = Text(key);
    return text.empty() ? IndexType() : IndexType(ParseRow(key, text, table_size));
  }
  size_t RequiredRow(const std::string& key, size_t table_size) const {
    return ParseRow(key, Text(key), table_size);
  }

  // "threads" and "processes" add to one another.
  SelectionRequest Request(const Trace& trace) const;

  static std::vector<std::string_view> PartsOf(std::string_view list);
  static size_t ParseRow(std::string_view key, std::string_view text, size_t table_size);

 private:
  // A list of thousands would not fit an address. Bit B of hexadecimal digit D stands for row 4D +
  // B.
  static std::string ExpandBitmap(std::string_view key, const std::string& text);

  const std::multimap<std::string, std::string>& parameters_;
};

// The parameters for a selection that was made on the command line, as the page keeps them in its
// address.
std::string ParametersOf(const Trace& trace, const Selection& selection);

}  // namespace tracelode::viewer
