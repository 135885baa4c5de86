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
  TableWriter(Output& out, DeflateEffort effort) : out_(out), effort_(effort) {}

  // `write` gives the row's cells to a ColumnWriter, and must add no other row meanwhile.
  template <typename Kind, typename Write>
  uint32_t AddWith(const Write& write) {
    // Large enough to compress well, and small enough for a cut or a fault to cost little.
    constexpr size_t kChunkBytes = size_t{128} << 10;
    ColumnWriter& table = TableOf<Kind>();
    const uint64_t number = table.BeginRow();
    write(table);
    if (table.bytes() >= kChunkBytes) Flush();
    return static_cast<uint32_t>(number + 1);
  }

  template <typename Row>
  uint32_t Add(Row row) {
    return AddWith<Row>([&](ColumnWriter& columns) { row.Transfer(columns); });
  }

  // The next row of that kind gets this number, and replaces any that has it.
  template <typename Kind>
  void ContinueAt(uint64_t number) {
    if (TableOf<Kind>().next_row() == number) return;
    if (!TableOf<Kind>().empty()) Flush();
    TableOf<Kind>().ContinueAt(number);
  }

  // For rows that can change: writes those that differ from `written`, under their old numbers.
  template <typename Row>
  void Update(std::vector<Row> rows, std::vector<Row>& written) {
    for (size_t number = 0; number < rows.size(); ++number) {
      if (number < written.size() && rows[number] == written[number]) continue;
      ContinueAt<Row>(number);
      Add(rows[number]);
    }
    written = std::move(rows);
  }

  void Flush() {
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (!tables_[i].empty())
        WriteChunk({std::string(kKindNames[i]), tables_[i].Take()}, out_, effort_);
    }
  }

 private:
  template <typename Kind>
  ColumnWriter& TableOf() {
    constexpr size_t kPosition =
        std::find(kKindNames.begin(), kKindNames.end(), NameOfKind<Kind>()) - kKindNames.begin();
    return std::get<kPosition>(tables_);
  }

  Output& out_;
  DeflateEffort effort_;
  std::array<ColumnWriter, kKindNames.size()> tables_;
};

}  // namespace tracelode::tlode
