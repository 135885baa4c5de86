#pragma once

#include <cstdint>
#include <optional>

#include "formats/etl/records/payloads.h"

// The events of our own provider, which tracelode.h writes. docs/guides/instrumenting.md has their
// form.
namespace tracelode::etl {

constexpr uint8_t kReportedAllocateOpcode = 20;
constexpr uint8_t kReportedPoolOpcode = 23;
constexpr uint8_t kReportedCounterOpcode = 24;

inline bool IsReportedHeapEvent(const Record& record) {
  return record.opcode >= kReportedAllocateOpcode && record.opcode <= kReportedPoolOpcode &&
         record.provider == kTracelodeProvider;
}

struct ReportedHeapPayload {
  uint8_t opcode = 0;
  uint64_t heap = 0;
  uint64_t parent = 0;
  uint64_t interval = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t caller = 0;  // The return address of the call that reported it.
  Bytes name;
  Bytes parent_name;
  bool has_stack = false;
  size_t walked_frames = 0;  // With those of the library and of ETW.
};

// The names point into the record.
inline std::optional<ReportedHeapPayload> ParseReportedHeapEvent(const Record& record) {
  ByteReader reader(record.payload);
  const ReportedHeapPayload payload = {record.opcode,
                                       reader.U64(),
                                       reader.U64(),
                                       reader.U64(),
                                       reader.U64(),
                                       reader.U64(),
                                       reader.U64(),
                                       reader.TakeZeroTerminated<char>(),
                                       reader.TakeZeroTerminated<char>()};
  return IfComplete(reader, payload);
}

}  // namespace tracelode::etl
