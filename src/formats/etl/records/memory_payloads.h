#pragma once

#include <cstdint>
#include <optional>

#include "formats/etl/records/payloads.h"

namespace tracelode::etl {

// Any of the four events that change a heap's blocks.
struct HeapPayload {
  uint64_t heap = 0;
  uint64_t address = 0;  // The block that is new. 0 if there is none.
  uint64_t size = 0;
  uint64_t old_address = 0;  // The block that has gone. With neither, the heap has.
};

inline std::optional<HeapPayload> ParseHeapEvent(const Record& record) {
  ByteReader reader(record.payload);
  const auto pointer = [&] { return reader.Pointer(record.pointer_size); };
  HeapPayload payload = {pointer()};
  if (record.Is(KernelEvent::kHeapAllocate)) {
    payload.size = pointer();
    payload.address = pointer();
  } else if (record.Is(KernelEvent::kHeapReallocate)) {
    payload.address = pointer();
    payload.old_address = pointer();
    payload.size = pointer();
  } else if (record.Is(KernelEvent::kHeapFree)) {
    payload.old_address = pointer();
  }
  return IfComplete(reader, payload);
}

enum VmFlag : uint32_t {
  kMemCommit = 0x1000,
  kMemReserve = 0x2000,
  kMemDecommit = 0x4000,
  kMemRelease = 0x8000,
  kMemReset = 0x80000
};

// VirtualAlloc, VirtualFree, a reset, or a rundown of either edge.
struct VmPayload {
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t pid = 0;
  uint32_t flags = 0;
  KernelEvent event = KernelEvent::kVirtualAllocate;
  bool is_32_bit = false;
  uint64_t committed_bytes = 0;  // A rundown says how much of a region is, but not which pages.

  bool is_rundown() const {
    return event == KernelEvent::kVirtualPresentAtStart ||
           event == KernelEvent::kVirtualPresentAtEnd;
  }
};

inline std::optional<VmPayload> ParseVmEvent(const Record& record) {
  ByteReader reader(record.payload);
  VmPayload payload = {.address = reader.Pointer(record.pointer_size),
                       .size = reader.Pointer(record.pointer_size),
                       .event = record.kernel_event,
                       .is_32_bit = record.pointer_size == 4};
  if (record.Is(KernelEvent::kVirtualReset)) {
    constexpr uint32_t kResetKind = 0;  // The other kinds are attempts to undo one.
    payload.pid = record.pid;
    payload.flags = reader.U32() == kResetKind ? uint32_t{kMemReset} : 0;
    return IfComplete(reader, payload);
  }
  payload.pid = reader.U32();
  payload.flags = reader.U32();
  if (payload.is_rundown() && reader.remaining() >= record.pointer_size)
    payload.committed_bytes = reader.Pointer(record.pointer_size);
  return IfComplete(reader, payload);
}

// A view of a file or of shared memory.
struct ViewPayload {
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t pid = 0;
};

inline std::optional<ViewPayload> ParseViewEvent(const Record& record) {
  ByteReader reader(record.payload);
  ViewPayload payload = {reader.Pointer(record.pointer_size)};
  reader.Skip(record.pointer_size + 8);  // File key and miscellaneous bits.
  payload.size = reader.Pointer(record.pointer_size);
  if (record.version >= 3) reader.Skip(8);  // File offset.
  payload.pid = reader.U32();
  return IfComplete(reader, payload);
}

}  // namespace tracelode::etl
