#pragma once

#include <array>
#include <string_view>

#include "formats/tlode/memory_rows.h"
#include "formats/tlode/rows.h"

namespace tracelode::tlode {

template <typename... Rows>
struct TableList {
  static constexpr std::array<std::string_view, sizeof...(Rows)> kKinds = {Rows::kKind...};
};

// In the order of writing: each table refers only to itself and to those before it.
using AllTables =
    TableList<RecordingRow, FileRow, EventTypeRow, ProblemRow, TextRow, ProcessRow, ThreadRow,
              ModuleRow, LoadRow, JitFunctionRow, OriginalRow, FrameRow, PlaceRow, FrameNameRow,
              ModuleSymbolsRow, StackRow, FieldRow, SampleRow, WaitRow, MarkerRow, CorrectionRow,
              ClockRow, HeapRow, SiteRow, BlockRow, FreeRow, OlderFreeRow, SnapshotRow, CounterRow,
              CounterPointRow, VmSpaceRow, VmEventRow, PoolRow, OriginalLineRow>;

}  // namespace tracelode::tlode
