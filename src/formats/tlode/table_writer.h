#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "formats/tlode/chunks.h"
#include "formats/tlode/columns.h"
#include "formats/tlode/table_list.h"

namespace tracelode::tlode {

// Gathers rows, and writes them before anything that refers to them.
class TableWriter {
 public:
  TableWriter(Output& out, DeflateEffort effort, uint32_t segment)
      : out_(out), effort_(effort), segment_(segment) {}

  template <typename Row>
  uint32_t Add(Row row) {
    // Large enough to compress well, and small enough for a cut or a fault to cost little.
    constexpr size_t kChunkBytes = size_t{128} << 10;
    ColumnWriter& table = TableOf<Row>();
    const uint64_t number = table.Add(std::move(row));
    if (table.bytes() >= kChunkBytes) Flush();
    return static_cast<uint32_t>(number + 1);
  }

  // For rows that can change: writes those that differ from `written`, under their old numbers.
  template <typename Row>
  void Update(std::vector<Row> rows, std::vector<Row>& written) {
    size_t next = SIZE_MAX;
    for (size_t number = 0; number < rows.size(); ++number) {
      if (number < written.size() && rows[number] == written[number]) continue;
      if (number != next) {
        if (!TableOf<Row>().empty()) Flush();
        TableOf<Row>().ContinueAt(number);
      }
      Add(rows[number]);
      next = number + 1;
    }
    written = std::move(rows);
  }

  // Only before the table's first row.
  template <typename Row>
  void BeginAt(uint64_t number) {
    TableOf<Row>().ContinueAt(number);
  }

  void Flush() {
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (!tables_[i].empty())
        WriteChunk({std::string(AllTables::kKinds[i]), segment_, tables_[i].Take()}, out_, effort_);
    }
  }

 private:
  template <typename Row>
  ColumnWriter& TableOf() {
    constexpr size_t kPosition =
        std::find(AllTables::kKinds.begin(), AllTables::kKinds.end(), Row::kKind) -
        AllTables::kKinds.begin();
    return std::get<kPosition>(tables_);
  }

  Output& out_;
  DeflateEffort effort_;
  uint32_t segment_;
  std::array<ColumnWriter, AllTables::kKinds.size()> tables_;
};

}  // namespace tracelode::tlode
