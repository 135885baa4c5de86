#pragma once

#include <cstdint>
#include <optional>

#include "formats/etl/payloads.h"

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

// VirtualAlloc, VirtualFree or a rundown of either edge.
struct VmPayload {
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t pid = 0;
  uint32_t flags = 0;
  KernelEvent event = KernelEvent::kVirtualAllocate;
  bool is_32_bit = false;
};

inline std::optional<VmPayload> ParseVmEvent(const Record& record) {
  ByteReader reader(record.payload);
  const VmPayload payload = {reader.Pointer(record.pointer_size),
                             reader.Pointer(record.pointer_size),
                             reader.U32(),
                             reader.U32(),
                             record.kernel_event,
                             record.pointer_size == 4};
  return IfComplete(reader, payload);
}

}  // namespace tracelode::etl
