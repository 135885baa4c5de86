#include "formats/etl/records/operations.h"

namespace tracelode::etl {
namespace {

using Family = Operation::Family;

std::optional<Family> FamilyOf(const Record& record) {
  constexpr uint16_t kTcpGroup = 0x06;
  constexpr uint16_t kUdpGroup = 0x08;
  if (record.source == RecordSource::kProvider) {
    if (record.id == kFileCreateId && record.provider == kKernelFileProvider) return Family::kFile;
    if (record.id == kAllocationTickId && record.provider == kClrProvider)
      return Family::kAllocationTick;
  }
  if (record.source != RecordSource::kKernel) return std::nullopt;
  const KernelEvent event = record.kernel_event;
  const auto is_within = [&](KernelEvent first, KernelEvent last) {
    return event >= first && event <= last;
  };
  if (is_within(KernelEvent::kDiskRead, KernelEvent::kDiskFlushStart)) return Family::kDisk;
  if (is_within(KernelEvent::kFileCreate, KernelEvent::kLastFileOperation)) return Family::kFile;
  if (is_within(KernelEvent::kFirstPageFault, KernelEvent::kLastPageFault))
    return Family::kPageFault;
  if (event == KernelEvent::kHardFault) return Family::kHardFault;
  if (event == KernelEvent::kCounterSample) return Family::kCounterSample;
  if (is_within(KernelEvent::kThreadedDpc, KernelEvent::kTimerDpc) ||
      event == KernelEvent::kMessageInterrupt)
    return Family::kInterrupt;
  const int group = static_cast<uint16_t>(event) >> 8;
  if (group == kTcpGroup || group == kUdpGroup) return Family::kNetwork;
  return std::nullopt;
}

}  // namespace

std::optional<Operation> AsOperation(const Record& record) {
  const std::optional<Family> family = FamilyOf(record);
  if (!family) return std::nullopt;
  Operation operation = {*family, record.bytes, record.pid, record.tid};
  ByteReader payload(record.payload);
  const size_t pointer = record.pointer_size;
  if (family == Family::kHardFault) {
    payload.Skip(16 + 2 * pointer);
    operation.tid = payload.U32();
  } else if (family == Family::kPageFault) {
    payload.Skip(pointer);
    operation.address = payload.Pointer(pointer);
  } else if (family == Family::kNetwork) {
    // It may be logged on any thread. Only a stack of the same process says that it was its own.
    operation.pid = payload.U32();
    operation.tid = kNoId;
  } else if (family == Family::kInterrupt) {
    payload.Skip(8);
    operation.address = payload.Pointer(pointer);
    operation.tid = 0;
  } else if (family == Family::kCounterSample) {
    operation.address = payload.Pointer(pointer);
    operation.tid = payload.U32();
  }
  return operation;
}

}  // namespace tracelode::etl
