#pragma once

#include <array>
#include <string_view>
#include <tuple>

#include "formats/tlode/rows.h"
#include "trace/model/schema.h"

namespace tracelode::tlode {

using OverviewRows = std::tuple<RecordingRow, ClockRow, FileRow, EventTypeRow, ProblemRow>;
// What the schema's tables refer to.
using CodeRows = std::tuple<TextRow, ModuleRow, JitFunctionRow, OriginalRow, CodePieceRow,
                            CodeLineRow, ScriptRow, ChecksumRow, FrameRow, OriginalLineRow,
                            PlaceRow, FrameNameRow, ModuleSymbolsRow, StackRow, FieldRow>;
using GraphRows = std::tuple<GraphNameRow, ScriptPlaceRow, ObjectRow, EdgeRow, OriginRow>;

// These change rows of the schema's tables.
using LateRows = std::tuple<CorrectionRow, StackEventCorrectionRow, FreeRow, PoolRow>;

// The order of writing: each table refers only to itself and to those before it.
using AllKinds = decltype(std::tuple_cat(OverviewRows(), CodeRows(), GraphRows(),
                                         schema::AllTables(), LateRows()));

template <typename Kind>
constexpr std::string_view NameOfKind() {
  if constexpr (requires { Kind::kKind; }) {
    return Kind::kKind;
  } else {
    return Kind::kInfo.chunk_kind;
  }
}

template <typename... Kinds>
constexpr auto NamesOfKinds(const std::tuple<Kinds...>* /*list*/) {
  return std::array{NameOfKind<Kinds>()...};
}

constexpr auto kKindNames = NamesOfKinds(static_cast<const AllKinds*>(nullptr));

}  // namespace tracelode::tlode
