#include "formats/etl/importers/file_importer.h"

#include <fmt/core.h>

#include <array>

#include "trace/engines/event_names.h"

namespace tracelode::etl {
namespace {

// From opcode 64 on.
constexpr auto kFileOperationNames = std::to_array<std::string_view>(
    {"File create", "File cleanup", "File close", "File read", "File write", "File set info",
     "File delete", "File rename", "File list", "File flush", "File query info", "File control", "",
     "File notify", "", "File delete path", "File rename path", "File link path"});

}  // namespace

void FileImporter::Import(const ReplayedOperation& operation) {
  if (operation.record.Is(KernelEvent::kFileOperationEnd)) {
    End(operation);
  } else {
    Begin(operation);
  }
}

void FileImporter::Finish() {
  for (const auto& [irp, started] : std::exchange(started_, {})) Add(started, std::nullopt);
}

void FileImporter::Begin(const ReplayedOperation& operation) {
  const Record& record = operation.record;
  // Microsoft-Windows-Kernel-File repeats the kernel's creates, in their latest layout.
  const bool is_of_provider = record.source == RecordSource::kProvider;
  has_kernel_creates_ |= record.Is(KernelEvent::kFileCreate);
  if (is_of_provider && has_kernel_creates_) return;
  const size_t kind = is_of_provider ? 0
                                     : static_cast<size_t>(record.kernel_event) -
                                           static_cast<size_t>(KernelEvent::kFileCreate);
  Started started = {
      operation.time, kFileOperationNames[kind], {operation.thread, operation.stack}};
  if (started.name.empty()) return;

  ByteReader reader(record.payload);
  const auto pointer = [&] { return reader.Pointer(record.pointer_size); };
  const bool moves_bytes = record.Is(KernelEvent::kFileRead) || record.Is(KernelEvent::kFileWrite);
  if (moves_bytes) started.offset = reader.U64();
  const uint64_t irp = pointer();
  // Before Windows 8 the thread comes here, as a pointer.
  const bool is_old = record.version < (is_of_provider ? 1 : 3);
  if (is_old) pointer();
  const uint64_t object = pointer();
  if (kind == 0) {
    reader.Skip(is_old ? 12 : 16);  // The thread, options, attributes and sharing.
    started.file = open_files_[object] = names_.OfPath(ReadWideText(reader));
  } else {
    started.file = names_.At(pointer(), operation.time);
    if (const auto open = open_files_.find(object);
        !started.file.valid() && open != open_files_.end())
      started.file = open->second;
  }
  if (moves_bytes) {
    reader.Skip(is_old ? 0 : 4);
    started.bytes = reader.U32();
  }
  if (!events_.IsWhole(reader, "file events")) return;
  if (!started.owner.thread.valid())
    started.owner.thread = events_.ThreadAt(operation.time, record.pid, kNoId);
  if (is_of_provider) return Add(started, std::nullopt);
  if (!started_.try_emplace(irp, started).second)
    Add(std::exchange(started_[irp], started), std::nullopt);
}

void FileImporter::End(const ReplayedOperation& operation) {
  const size_t pointer_size = operation.record.pointer_size;
  ByteReader reader(operation.record.payload);
  const auto started = started_.find(reader.Pointer(pointer_size));
  const Outcome outcome = {operation.time, reader.Pointer(pointer_size), reader.U32()};
  if (!events_.IsWhole(reader, "file events") || started == started_.end()) return;
  Add(started->second, outcome);
  started_.erase(started);
}

void FileImporter::Add(const Started& started, std::optional<Outcome> outcome) {
  constexpr SystemEvents::Metric kFileIo = {"file-io", Unit::kBytes, "file"};
  const TimeRange time = {started.time, outcome ? outcome->time : started.time};
  const StringIndex status = outcome && outcome->status != 0
                                 ? events_.Text(fmt::format("{:#010x}", outcome->status))
                                 : StringIndex();
  if (!started.bytes) {
    return events_.AddSlice(SliceCategory::kFile, started.name, time, started.owner,
                            {{kFileField, started.file}, {"status", status}});
  }
  // A read at a file's end gives less than was asked for.
  const uint64_t bytes = outcome ? std::min(outcome->bytes, *started.bytes) : *started.bytes;
  events_.AddSlice(SliceCategory::kFile, started.name, time, started.owner,
                   {{kFileField, started.file},
                    {"bytes", bytes},
                    {"offset", started.offset},
                    {"status", status}});
  events_.AddEvent(kFileIo, started.time, started.owner, bytes, started.file);
  events_.AddEvent({started.name == "File read" ? "file-read" : "file-write", Unit::kBytes, "file"},
                   started.time, started.owner, bytes, started.file);
}

}  // namespace tracelode::etl
