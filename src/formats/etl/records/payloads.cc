#include "formats/etl/records/payloads.h"

#include "base/text/utf8.h"

namespace tracelode::etl {
namespace {

// Two pointers and a security identifier, or four zero bytes for a process without a user.
void SkipUser(ByteReader& reader, size_t pointer_size) {
  constexpr uint8_t kSidRevision = 1;
  const size_t sid_offset = 2 * pointer_size;
  const Bytes user = reader.rest();
  if (LoadOrZero<uint32_t>(user, 0) == 0 && LoadOrZero<uint8_t>(user, sid_offset) != kSidRevision) {
    reader.Skip(4);
  } else {
    reader.Skip(sid_offset + 8 + size_t{4} * LoadOrZero<uint8_t>(user, sid_offset + 1));
  }
}

}  // namespace

std::string ReadWideText(ByteReader& reader) {
  return Utf16ToUtf8(reader.TakeZeroTerminated<uint16_t>());
}

std::string ReadNarrowText(ByteReader& reader) {
  return NarrowToUtf8(reader.TakeZeroTerminated<uint8_t>());
}

std::optional<ProcessPayload> ParseProcess(const Record& record) {
  ByteReader reader(record.payload);
  ProcessPayload process;
  process.key = reader.Pointer(record.pointer_size);
  process.pid = reader.U32();
  process.parent_pid = reader.U32();
  reader.Skip(8);                                             // Logon session and exit status.
  if (record.version >= 3) reader.Skip(record.pointer_size);  // Page directory.
  if (record.version >= 4) reader.Skip(4);                    // Flags.
  SkipUser(reader, record.pointer_size);
  process.name = ReadNarrowText(reader);
  if (!reader.ok()) return std::nullopt;
  if (record.version >= 2) process.command_line = ReadWideText(reader);
  return process;
}

std::optional<ThreadPayload> ParseThread(const Record& record) {
  ByteReader reader(record.payload);
  ThreadPayload thread;
  thread.pid = reader.U32();
  thread.tid = reader.U32();
  if (!reader.ok()) return std::nullopt;
  // Windows 10 appends the name without a new version. Where it is absent, these reads give none.
  if (!record.Is(KernelEvent::kThreadName)) reader.Skip(size_t{7} * record.pointer_size + 8);
  thread.name = ReadWideText(reader);
  return thread;
}

std::optional<ImagePayload> ParseImage(const Record& record) {
  ByteReader reader(record.payload);
  ImagePayload image;
  image.base = reader.Pointer(record.pointer_size);
  image.size = record.version == 0 ? reader.U32() : reader.Pointer(record.pointer_size);
  image.pid = record.version == 0 ? record.pid : reader.U32();
  if (record.version >= 2) {
    image.checksum = reader.U32();
    image.link_time = reader.U32();
    reader.Skip(4 + record.pointer_size + 16);  // Signature, preferred base and reserved fields.
  }
  image.path = ReadWideText(reader);
  return IfComplete(reader, std::move(image));
}

std::optional<SampleIntervalPayload> ParseSampleInterval(const Record& record) {
  ByteReader reader(record.payload);
  SampleIntervalPayload interval;
  interval.source = reader.U32();
  interval.interval = reader.U32();
  if (!reader.ok()) return std::nullopt;
  reader.Skip(4);  // The interval before.
  interval.source_name = ReadWideText(reader);
  return interval;
}

}  // namespace tracelode::etl
