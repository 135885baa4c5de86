#include "formats/etl/importers/disk_importer.h"

#include "trace/engines/event_names.h"

namespace tracelode::etl {
namespace {

struct DiskCompletion {
  uint64_t disk = 0;
  uint64_t bytes = 0;
  uint64_t offset = 0;
  uint64_t file_key = 0;
  uint64_t irp = 0;
  uint64_t ticks = 0;  // Since it was issued.
  uint32_t tid = kNoId;
};

DiskCompletion ReadCompletion(const Record& record, ByteReader& reader) {
  DiskCompletion done = {.disk = reader.U32()};
  reader.Skip(4);  // Flags.
  if (record.Is(KernelEvent::kDiskFlush)) {
    done.ticks = reader.U64();
    done.irp = reader.Pointer(record.pointer_size);
  } else {
    done.bytes = reader.U32();
    reader.Skip(4);
    done.offset = reader.U64();
    done.file_key = reader.Pointer(record.pointer_size);
    done.irp = reader.Pointer(record.pointer_size);
    done.ticks = reader.U64();
  }
  done.tid = record.version >= 3 ? reader.U32() : record.tid;
  return done;
}

}  // namespace

void DiskImporter::Import(const ReplayedOperation& operation) {
  constexpr SystemEvents::Metric kDisk = {"disk", Unit::kBytes, "file"};
  const Record& record = operation.record;
  ByteReader reader(record.payload);
  const bool is_flush = record.Is(KernelEvent::kDiskFlush);
  if (!is_flush && record.kernel_event >= KernelEvent::kDiskReadStart) {
    issuers_[reader.Pointer(record.pointer_size)] = {operation.thread, operation.stack};
    return;
  }
  const DiskCompletion done = ReadCompletion(record, reader);
  if (!events_.IsWhole(reader, "disk events")) return;

  const auto issued =
      static_cast<int64_t>(static_cast<uint64_t>(record.ticks.value_or(0)) - done.ticks);
  const TimeRange time = {operation.BeginAt(issued), operation.time};
  SystemEvents::Owner owner;
  if (const auto start = issuers_.find(done.irp); start != issuers_.end()) {
    owner = start->second;
    issuers_.erase(start);
  }
  if (!owner.thread.valid()) owner.thread = events_.ThreadAt(time.begin, kNoId, done.tid);
  if (is_flush)
    return events_.AddSlice(SliceCategory::kDisk, "Disk flush", time, owner, {{"disk", done.disk}});

  const bool is_read = record.Is(KernelEvent::kDiskRead);
  const StringIndex file = names_.At(done.file_key, time.begin);
  events_.AddSlice(
      SliceCategory::kDisk, is_read ? kDiskReadSlice : "Disk write", time, owner,
      {{kFileField, file}, {"bytes", done.bytes}, {"disk", done.disk}, {"offset", done.offset}});
  events_.AddEvent(kDisk, time.begin, owner, done.bytes, file);
  events_.AddEvent({is_read ? "disk-read" : "disk-write", Unit::kBytes, "file"}, time.begin, owner,
                   done.bytes, file);
}

void DiskImporter::ImportHardFault(const ReplayedOperation& operation) {
  constexpr SystemEvents::Metric kHardFaults = {"hard-faults", Unit::kEvents, "file"};
  const size_t pointer_size = operation.record.pointer_size;
  ByteReader reader(operation.record.payload);
  const TimeNs begin = operation.BeginAt(reader.I64());
  const uint64_t offset = reader.U64();
  const uint64_t address = reader.Pointer(pointer_size);
  const StringIndex file = names_.At(reader.Pointer(pointer_size), begin);
  const uint32_t tid = reader.U32();
  const uint64_t bytes = reader.U32();
  if (!events_.IsWhole(reader, "hard faults")) return;
  const SystemEvents::Owner owner = {events_.ThreadAt(operation.time, kNoId, tid), operation.stack};
  events_.AddSlice(
      SliceCategory::kHardFault, "Hard fault", {begin, operation.time}, owner,
      {{kFileField, file}, {"bytes", bytes}, {"offset", offset}, {"address", address}});
  events_.AddEvent(kHardFaults, begin, owner, 1, file);
}

}  // namespace tracelode::etl
