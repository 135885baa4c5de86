#pragma once

#include <vector>

#include "trace/model/late_changes.h"
#include "trace/model/schema.h"

namespace tracelode::record {

// Stands in for the file under --keep-last: it holds a recording's events, and drops the old ones.
class KeepLastBuffer {
 public:
  KeepLastBuffer(Trace& trace, TimeNs kept_time, uint64_t max_bytes)
      : trace_(trace), kept_time_(kept_time), max_bytes_(max_bytes) {}

  // Takes what the trace has gained up to its duration.
  void Take(const LateChanges& changes);
  // No more events may come.
  Trace Finish();

 private:
  struct NumberedBlock {
    uint64_t number = 0;
    HeapBlock block;
  };

  template <typename Description>
  struct DroppedRows {
    uint64_t count = 0;
  };

  template <typename Description>
  void Correct(const StackCorrection& correction);
  void TakeMemoryEvents(const LateChanges& changes);
  HeapBlock* FindBlock(uint64_t number);
  uint64_t DroppableBytes() const;
  void DropBefore(TimeNs time);
  template <typename Description>
  void DropOldRows(Description table);
  void DropOldRows(schema::CounterPoints table);
  void DropUnusedFields();

  Trace& trace_;
  TimeNs kept_time_;
  uint64_t max_bytes_;
  TimeNs whole_from_ = 0;
  schema::PerTable<DroppedRows> dropped_;
  uint64_t block_count_ = 0;
  std::vector<NumberedBlock> blocks_;
  Column<VmEvent> vm_events_;  // A region's owner can be any call since the start.
};

}  // namespace tracelode::record
