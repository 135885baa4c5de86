#pragma once

#include <cstdint>
#include <tuple>

#include "base/containers/hash.h"
#include "formats/tlode/memory_rows.h"
#include "formats/tlode/row_map.h"
#include "formats/tlode/rows.h"
#include "trace/model/trace.h"

namespace tracelode::tlode {

// The processes, threads and loads of the segments so far. Each segment lists those that it uses
// again, and they are known by when they began.
struct KnownLifetimes {
  HashMap<std::tuple<OsId, TimeNs>, ProcessIndex> processes;
  HashMap<std::tuple<ProcessIndex, OsId, TimeNs>, ThreadIndex> threads;
  HashMap<std::tuple<ModuleIndex, ProcessIndex, uint64_t, TimeNs>, size_t> loads;
  RowPositions blocks;  // Their numbers go on through checkpoints.
};

// Adds the rows of one segment to a trace. It trusts none: what a row refers to may be missing.
class SegmentReader {
 public:
  SegmentReader(Trace& trace, KnownLifetimes& earlier) : trace_(trace), earlier_(earlier) {}

  void Add(uint64_t number, const TextRow& row);
  void Add(uint64_t number, const ProcessRow& row);
  void Add(uint64_t number, const ThreadRow& row);
  void Add(uint64_t number, const ModuleRow& row);
  void Add(uint64_t number, const LoadRow& row);
  void Add(uint64_t number, const JitFunctionRow& row);
  void Add(uint64_t number, const OriginalRow& row);
  void Add(uint64_t number, const OriginalLineRow& row);
  void Add(uint64_t number, const FrameRow& row);
  void Add(uint64_t number, const PlaceRow& row);
  void Add(uint64_t number, const FrameNameRow& row);
  void Add(uint64_t number, const ModuleSymbolsRow& row);
  void Add(uint64_t number, const StackRow& row);
  void Add(uint64_t number, const FieldRow& row);
  void Add(uint64_t number, const SampleRow& row);
  void Add(uint64_t number, const WaitRow& row);
  void Add(uint64_t number, const MarkerRow& row);
  void Add(uint64_t number, const CorrectionRow& row);
  void Add(uint64_t number, const HeapRow& row);
  void Add(uint64_t number, const SiteRow& row);
  void Add(uint64_t number, const BlockRow& row);
  void Add(uint64_t number, const FreeRow& row);
  void Add(uint64_t number, const PoolRow& row);
  void Add(uint64_t number, const OlderFreeRow& row);
  void Add(uint64_t number, const SnapshotRow& row);
  void Add(uint64_t number, const CounterRow& row);
  void Add(uint64_t number, const CounterPointRow& row);
  void Add(uint64_t number, const VmSpaceRow& row);
  void Add(uint64_t number, const VmEventRow& row);

  // Returns how many references led nowhere, and how many rows were impossible.
  uint64_t Finish();

 private:
  // These count a missing row, and stand something in for it that says so.
  StringIndex TextAt(Ref ref);
  ProcessIndex ProcessAt(Ref ref);
  ThreadIndex ThreadAt(Ref ref);
  StackIndex StackAt(Ref ref);
  // This one returns no index for it.
  template <typename Value>
  Value Lookup(const RowMap<Value>& rows, Ref ref) {
    const Value* found = rows.Find(ref);
    if (found != nullptr) return *found;
    faults_ += ref == 0 ? 0 : 1;
    return {};
  }
  bool IsPossible(TimeNs begin, uint64_t length = 0, uint64_t more_length = 0);

  Trace& trace_;
  KnownLifetimes& earlier_;
  uint64_t faults_ = 0;
  ProcessIndex unknown_process_;
  ThreadIndex unknown_thread_;

  RowMap<StringIndex> texts_;
  RowMap<ProcessIndex> processes_;
  RowMap<ThreadIndex> threads_;
  RowMap<ModuleIndex> modules_;
  RowMap<size_t> loads_;
  RowMap<JitFunctionIndex> jit_functions_;
  RowMap<FrameIndex> frames_;
  RowMap<PlaceIndex> places_;
  RowMap<StackIndex> stacks_;
  RowMap<uint32_t> fields_;
  RowMap<HeapIndex> heaps_;
  RowMap<SiteIndex> sites_;
  RowMap<CounterIndex> counters_;
  RowPositions samples_;
  RowPositions waits_;
};

}  // namespace tracelode::tlode
