#pragma once

#include <cstdint>

#include "base/containers/prefetch.h"
#include "formats/tlode/cell_coding.h"
#include "formats/tlode/row_map.h"
#include "formats/tlode/rows.h"
#include "trace/model/table_passes.h"

namespace tracelode::tlode {

// Adds a file's rows to a trace. It trusts none: what a row refers to may be missing.
class RowReader {
 public:
  explicit RowReader(Trace& trace) : trace_(trace) {}

  // Takes the next row of one of the schema's tables from `columns`.
  template <typename Description>
  void Read(uint64_t number, ColumnReader& columns) {
    typename Description::Row row;
    CellDecoder<RowReader> decoder(columns, *this);
    Description::Columns(row, decoder);
    if (!columns.is_sound()) return;
    if (!decoder.is_usable()) {
      ++faults_;
      return;
    }
    RowPositions& positions = positions_.Of<Description>();
    if constexpr (Description::kInfo.rows == schema::Rows::kLifetimes) {
      if (const std::optional<size_t> position = positions.Find(number + 1))
        return schema::SetRow<Description>(trace_, *position, row);
    }
    if constexpr (std::is_same_v<Description, schema::Waits>) InferEdge(row);
    positions.Add(number, schema::AddRow<Description>(trace_, row));
  }

  void Add(uint64_t number, const TextRow& row);
  void Add(uint64_t number, const ModuleRow& row);
  void Add(uint64_t number, const JitFunctionRow& row);
  void Add(uint64_t number, const OriginalRow& row);
  void Add(uint64_t number, const OriginalLineRow& row);
  void Add(uint64_t number, const CodePieceRow& row);
  void Add(uint64_t number, const CodeLineRow& row);
  void Add(uint64_t number, const ScriptRow& row);
  void Add(uint64_t number, const ChecksumRow& row);
  void Add(uint64_t number, const FrameRow& row);
  void Add(uint64_t number, const PlaceRow& row);
  void Add(uint64_t number, const FrameNameRow& row);
  void Add(uint64_t number, const ModuleSymbolsRow& row);
  void Add(uint64_t number, const StackRow& row);
  void Add(uint64_t number, const FieldRow& row);
  void Add(uint64_t number, const CorrectionRow& row);
  void Add(uint64_t number, const StackEventCorrectionRow& row);
  void Add(uint64_t number, const FreeRow& row);
  void Add(uint64_t number, const PoolRow& row);

  GraphAssembler& graph() { return graph_; }

  // Whether a reference has led nowhere, or a row was impossible.
  bool has_faults() const { return faults_ > 0; }

  // For a CellDecoder. A missing row of these four kinds gets a stand-in that says so.
  void Resolve(Ref ref, StringIndex& text) { text = TextAt(ref); }
  void Resolve(Ref ref, StackIndex& stack) { stack = StackAt(ref); }
  void Resolve(Ref ref, ProcessIndex& process);
  void Resolve(Ref ref, ThreadIndex& thread);
  // One of any other kind is none.
  void Resolve(Ref ref, ModuleIndex& module) { module = Lookup(modules_, ref); }
  template <typename Key>
  void Resolve(Ref ref, Key& key) {
    key = KeyAt<Key>(ref);
  }
  void PrefetchStacks(std::span<const Ref> refs) const {
    for (const Ref ref : refs) PrefetchMemory(stacks_.Find(ref));
  }
  FieldRange FieldsAt(Ref first, uint64_t count);

 private:
  template <typename Description>
  struct Positions : RowPositions {};

  static void InferEdge(Wait& wait);
  StringIndex TextAt(Ref ref);
  StackIndex StackAt(Ref ref);
  template <typename Description>
  void CorrectStack(Ref event, Ref stack);

  // These count a missing row as a fault.
  template <typename Description>
  std::optional<size_t> PositionOf(Ref ref) {
    const std::optional<size_t> position = positions_.Of<Description>().Find(ref);
    faults_ += position || ref == 0 ? 0 : 1;
    return position;
  }
  template <typename Key>
  Key KeyAt(Ref ref) {
    const std::optional<size_t> position = PositionOf<schema::TableOf<Key>>(ref);
    return position ? Key(*position) : Key();
  }
  template <typename Value>
  Value Lookup(const RowMap<Value>& rows, Ref ref) {
    const Value* found = rows.Find(ref);
    if (found != nullptr) return *found;
    faults_ += ref == 0 ? 0 : 1;
    return {};
  }

  Trace& trace_;
  uint64_t faults_ = 0;
  FrameIndex truncated_frame_;  // Once a row has been that.
  ProcessIndex unknown_process_;
  ThreadIndex unknown_thread_;

  schema::PerTable<Positions> positions_;
  RowMap<StringIndex> texts_;
  RowMap<ModuleIndex> modules_;
  RowMap<JitFunctionIndex> jit_functions_;
  RowMap<CodePieceIndex> code_;
  RowMap<FrameIndex> frames_;
  RowMap<PlaceIndex> places_;
  RowMap<StackIndex> stacks_;
  RowMap<uint32_t> fields_;
  GraphAssembler graph_;
};

}  // namespace tracelode::tlode
