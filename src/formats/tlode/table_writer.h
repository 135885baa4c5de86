#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "formats/tlode/chunks.h"
#include "formats/tlode/columns.h"
#include "formats/tlode/memory_rows.h"
#include "formats/tlode/rows.h"

namespace tracelode::tlode {

// Each table refers only to itself and to those before it.
constexpr auto kTableOrder = std::to_array(
    {RecordingRow::kKind,  FileRow::kKind,         EventTypeRow::kKind,     ProblemRow::kKind,
     TextRow::kKind,       ProcessRow::kKind,      ThreadRow::kKind,        ModuleRow::kKind,
     LoadRow::kKind,       JitFunctionRow::kKind,  OriginalRow::kKind,      FrameRow::kKind,
     PlaceRow::kKind,      FrameNameRow::kKind,    ModuleSymbolsRow::kKind, StackRow::kKind,
     FieldRow::kKind,      SampleRow::kKind,       WaitRow::kKind,          MarkerRow::kKind,
     CorrectionRow::kKind, ClockRow::kKind,        HeapRow::kKind,          SiteRow::kKind,
     BlockRow::kKind,      FreeRow::kKind,         OlderFreeRow::kKind,     SnapshotRow::kKind,
     CounterRow::kKind,    CounterPointRow::kKind, VmSpaceRow::kKind,       VmEventRow::kKind,
     PoolRow::kKind});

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
        WriteChunk({std::string(kTableOrder[i]), segment_, tables_[i].Take()}, out_, effort_);
    }
  }

 private:
  template <typename Row>
  ColumnWriter& TableOf() {
    constexpr size_t kPosition =
        std::find(kTableOrder.begin(), kTableOrder.end(), Row::kKind) - kTableOrder.begin();
    return std::get<kPosition>(tables_);
  }

  Output& out_;
  DeflateEffort effort_;
  uint32_t segment_;
  std::array<ColumnWriter, kTableOrder.size()> tables_;
};

}  // namespace tracelode::tlode
