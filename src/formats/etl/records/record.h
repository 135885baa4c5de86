#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/io/byte_reader.h"
#include "formats/etl/records/event_types.h"
#include "formats/etl/records/guid.h"
#include "trace/model/trace.h"
#include "trace/trackers/raw_stack_pool.h"

namespace tracelode::etl {

// What ETW writes where it has no process or thread id.
constexpr uint32_t kNoId = UINT32_MAX;

constexpr OsId ToOsId(uint32_t id) {
  return id == kNoId ? kUnknownOsId : id;
}

enum class RecordSource : uint8_t {
  kKernel,    // Identified by kernel_event, whichever header it came under.
  kClassic,   // By provider and opcode.
  kProvider,  // By provider and id, or by its TraceLogging schema.
  kWpp,       // By provider and id. Its payload cannot be read without the program's PDB.
};

// One event, under any of the header types. The views point into the buffer.
struct Record {
  RecordSource source = RecordSource::kKernel;
  uint8_t pointer_size = 8;
  uint8_t opcode = 0;
  uint8_t version = 0;
  KernelEvent kernel_event = KernelEvent::kLogfileHeader;
  uint16_t id = 0;
  // Of whoever logged the record, which need not be whom it is about.
  uint32_t pid = kNoId;
  uint32_t tid = kNoId;
  std::optional<int64_t> ticks;
  Guid provider;
  Bytes bytes;  // The whole record.
  Bytes items;  // Extended items, between header and payload.
  Bytes payload;

  bool Is(KernelEvent event) const {
    return source == RecordSource::kKernel && kernel_event == event;
  }
};

// Records start at multiples of this within a buffer.
constexpr size_t kRecordAlignment = 8;

// The size that the record at the start of `bytes` claims, without padding, or 0 if no record
// header starts there.
size_t ClaimedRecordSize(Bytes bytes);

// `bytes` is exactly one record. Returns false if its header does not fit in it.
bool ParseRecord(Bytes bytes, Record& record);

struct ExtendedItems {
  Bytes schema;  // TraceLogging's.
  Bytes provider_name;
  RecordedStack stack;
};

ExtendedItems ParseExtendedItems(const Record& record);

// Links the events of one operation. All zeros if the record has none.
Guid ActivityOf(const Record& record);
uint64_t KeywordsOf(const Record& record);

}  // namespace tracelode::etl
