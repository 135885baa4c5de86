#include "support/etl/etl_writer.h"

#include <stdexcept>

#include "support/byte_writer.h"
#include "support/etl/xpress_compressor.h"

namespace tracelode::test {
namespace {

constexpr size_t kBufferHeaderSize = 72;
constexpr uint16_t kWideCpuFlag = 0x20;
constexpr uint16_t kCompressedFlag = 0x40;
constexpr uint16_t kHeaderBufferType = 4;

uint8_t TypeByte(const EtlRecord& record) {
  static const std::map<HeaderKind, std::pair<uint8_t, uint8_t>> kTypes = {
      {HeaderKind::kSystem, {1, 2}},     {HeaderKind::kCompact, {3, 4}},
      {HeaderKind::kPerfInfo, {16, 17}}, {HeaderKind::kFull, {10, 20}},
      {HeaderKind::kInstance, {11, 21}}, {HeaderKind::kEvent, {18, 19}}};
  const auto [narrow, wide] = kTypes.at(record.header);
  return record.pointer_size == 4 ? narrow : wide;
}

const std::string& ProviderOf(const EtlRecord& record) {
  static const std::map<uint8_t, std::string> kClasses = {
      {0x03, "3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c"},
      {0x05, "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c"},
      {0x0F, "ce1dbfb4-137e-4da6-87b0-3f59aa102cbc"},
      {0x14, "2cb15d1d-5fc1-11d2-abe1-00a0c911f518"},
      {0x18, "def2fe46-7bd6-4b80-bd94-f57fe20d0ce3"}};
  return record.provider.empty() ? kClasses.at(record.group) : record.provider;
}

void WriteKernelHeader(const EtlRecord& record, ByteWriter& out) {
  out.U8(record.version).U8(record.hardware_counters).U8(TypeByte(record)).U8(0xC0);
  out.U16(0).U8(record.opcode).U8(record.group);
  if (record.header != HeaderKind::kPerfInfo) out.U32(record.tid).U32(record.pid);
  out.U64(record.ticks);
  if (record.header == HeaderKind::kSystem) out.Zeros(8);
  for (int counter = 0; counter < record.hardware_counters; ++counter) out.U64(0xC0C0C0C0);
}

void WriteClassicHeader(const EtlRecord& record, ByteWriter& out) {
  out.U16(0).U8(TypeByte(record)).U8(0xC0).U8(record.opcode).U8(4).U16(record.version);
  out.U32(record.tid).U32(record.pid).U64(record.ticks).Guid(ProviderOf(record));
  out.Zeros(record.header == HeaderKind::kInstance ? 32 : 8);
}

void WriteEventHeader(const EtlRecord& record, ByteWriter& out) {
  size_t items_left = record.extended_items.size();
  out.U16(0).U8(TypeByte(record)).U8(0xC0).U16(items_left > 0 ? 1 : 0).U16(0);
  out.U32(record.tid).U32(record.pid).U64(record.ticks).Guid(ProviderOf(record));
  out.U16(record.id).U8(record.version).U8(items_left > 0 ? 11 : 0).U8(4).U8(record.opcode).U16(0);
  out.U64(1).Zeros(8);
  if (record.activity.empty()) {
    out.Zeros(16);
  } else {
    out.Guid(record.activity);
  }
  for (const auto& [type, data] : record.extended_items) {
    out.U16((8 + data.size() + 7) / 8 * 8).U16(type).U16(--items_left > 0 ? 1 : 0);
    out.U16(data.size()).Raw(data).PadTo(8);
  }
}

}  // namespace

std::string Encode(const EtlRecord& record) {
  ByteWriter out;
  size_t size_offset = 0;
  if (record.header == HeaderKind::kEvent) {
    WriteEventHeader(record, out);
  } else if (record.header == HeaderKind::kFull || record.header == HeaderKind::kInstance) {
    WriteClassicHeader(record, out);
  } else {
    WriteKernelHeader(record, out);
    size_offset = 4;
  }
  std::string bytes = out.Raw(record.payload).bytes();
  Patch(bytes, size_offset, bytes.size(), 2);
  return bytes;
}

void EtlWriter::Add(uint16_t cpu, std::string_view encoded_record) {
  const size_t room = session_.buffer_size - kBufferHeaderSize;
  if (encoded_record.size() > room) throw std::length_error("the record is larger than a buffer");
  std::string& records = pending_[cpu];
  if (records.size() + encoded_record.size() > room) Flush(cpu);
  records.append(encoded_record).append(-encoded_record.size() % 8, '\0');
}

void EtlWriter::Flush(uint16_t cpu, uint16_t extra_flags) {
  std::string& records = pending_[cpu];
  if (records.empty()) return;
  const uint16_t flags =
      kWideCpuFlag | (session_.is_compressed ? kCompressedFlag : 0) | extra_flags;
  sink_(MakeBuffer(cpu, records, flags, 0));
  records.clear();
  ++buffers_written_;
}

void EtlWriter::FlushAll() {
  for (const auto& [cpu, records] : pending_) Flush(cpu);
}

std::string EtlWriter::HeaderBuffer() const {
  constexpr uint64_t kMinuteAsFiletime = 600'000'000;
  const uint32_t mode =
      (session_.is_circular ? 0x2 : 0x1) | (session_.is_compressed ? 0x04000000 : 0);
  ByteWriter payload(session_.pointer_size);
  payload.U32(session_.buffer_size).U8(10).U8(0).U8(1).U8(5).U32(session_.os_build);
  payload.U32(session_.cpu_count);
  payload.U64(session_.is_closed ? session_.start_filetime + kMinuteAsFiletime : 0);
  payload.U32(156250).U32(0).U32(mode).U32(session_.is_closed ? buffers_written_ : 0).U32(1);
  payload.U32(session_.pointer_size).U32(session_.events_lost);
  // Each clock type takes its rate from a different place; the other one is misleading.
  payload.U32(session_.clock_type == 3 ? session_.frequency / 1'000'000 : 2400);
  payload.Pointer(0).Pointer(0).Zeros(172).PadTo(8).U64(session_.boot_filetime);
  payload.U64(session_.clock_type == 1 ? session_.frequency : 3'579'545);
  payload.U64(session_.start_filetime).U32(session_.clock_type).U32(session_.buffers_lost);
  payload.Wide("Scenario").Wide("scenario.etl");

  const std::string record = Encode({.pointer_size = session_.pointer_size,
                                     .ticks = session_.start_ticks,
                                     .version = 2,
                                     .payload = payload.bytes()});
  return MakeBuffer(0, ByteWriter().Raw(record).PadTo(8).bytes(), 0, kHeaderBufferType);
}

std::string EtlWriter::MakeBuffer(uint16_t cpu, const std::string& records, uint16_t flags,
                                  uint16_t type) const {
  std::string body = records;
  if ((flags & kCompressedFlag) != 0) {
    body = CompressXpress(records);
  } else {
    // A compressed file's first buffer is plain, and short.
    body.resize((session_.is_compressed ? 512 : session_.buffer_size) - kBufferHeaderSize, '\xFF');
  }
  ByteWriter out;
  out.U32(kBufferHeaderSize + body.size()).Zeros(20).U64(buffers_written_).Zeros(8).U16(cpu).U16(1);
  out.U32(3).U32(kBufferHeaderSize + records.size()).U16(flags).U16(type).Zeros(16);
  return out.Raw(body).bytes();
}

}  // namespace tracelode::test
