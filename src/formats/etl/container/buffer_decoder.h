#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "formats/etl/container/buffer_scanner.h"
#include "formats/etl/container/buffer_unpacker.h"
#include "formats/etl/container/decoded.h"
#include "formats/etl/records/compact_switches.h"
#include "formats/etl/records/event_census.h"

namespace tracelode::etl {

struct BufferJob {
  uint16_t file = 0;
  uint32_t number = 0;
  BufferExtent extent;
};

// Reduces buffers to compact events. It needs nothing from any other buffer, so each thread runs
// its own decoder on whichever buffer comes next.
class BufferDecoder {
 public:
  BufferDecoder(std::span<const EtlFile> files, RawStackPool& raw_stacks, DecodedStorage& storage)
      : files_(files),
        raw_stacks_(raw_stacks),
        stack_store_(raw_stacks.AddStore()),
        storage_(storage),
        tallies_(files.size()) {}

  DecodedBuffer Decode(const BufferJob& job);

  const std::vector<FileTally>& tallies() const { return tallies_; }
  const EventCensus& census() const { return census_; }

 private:
  // These return false for a malformed record.
  bool DecodeRecord(const Record& record);
  bool DecodeKernelRecord(const Record& record);
  bool DecodeSample(const Record& record);
  bool DecodeContextSwitch(const Record& record);
  bool DecodeCompactSwitches(const Record& record);
  bool DecodeReadyThread(const Record& record);
  bool DecodeHeapEvent(const Record& record);
  bool DecodeVmEvent(const Record& record);
  bool DecodeReportedHeapEvent(const Record& record);
  bool DecodeStack(const Record& record);
  bool DecodeClrStack(const Record& record);
  bool DecodeKeyUse(const Record& record);
  bool DecodeKeyDefinition(const Record& record);

  CpuEvent& AddEvent(CpuEvent::Kind kind, uint64_t subject, uint32_t tid);
  bool AttachToLastEvent(const StackPart& part);
  // Returns false if the record is none.
  bool AddOperation(const Record& record);
  // The start of a stack record, or of one that refers to a cached stack.
  bool ReadOwner(ByteReader& payload, StackPart& part) const;
  void Keep(const Record& record, Topic topic);
  RawStackIndex Enqueue(RecordedStack stack);
  void InternStacks();

  std::span<const EtlFile> files_;
  RawStackPool& raw_stacks_;
  RawStackStore& stack_store_;
  DecodedStorage& storage_;
  std::vector<FileTally> tallies_;
  EventCensus census_;
  BufferUnpacker unpacker_;
  Arena<CpuEvent> event_storage_;

  // The buffer and record in hand.
  BufferJob job_;
  FilePosition position_;
  std::vector<CpuEvent> events_;
  HashMap<uint32_t, size_t> ticks_without_stack_;  // Among those, by tid.
  std::vector<StackPart> parts_;
  std::vector<KeyUse> key_uses_;
  std::vector<KeyDefinition> key_definitions_;
  std::vector<KeptRecord> kept_;
  std::vector<CompactSwitch> compact_switches_;
  // Until InternStacks(), every RawStackIndex above is a position in this list.
  std::vector<RecordedStack> stacks_;
  std::deque<std::vector<uint64_t>> edited_stacks_;
};

}  // namespace tracelode::etl
