#include "formats/etl/records/record.h"

#include <array>
#include <bit>

namespace tracelode::etl {
namespace {

constexpr uint8_t kRecordMarker = 0xC0;
constexpr uint8_t kWppMarker = 0x90;

// Byte 2 of a record. Each comes in a 32-bit and a 64-bit form.
enum class HeaderType : uint8_t {
  kSystem32 = 1,
  kSystem64 = 2,
  kCompact32 = 3,
  kCompact64 = 4,
  kFull32 = 10,
  kInstance32 = 11,
  kPerfInfo32 = 16,
  kPerfInfo64 = 17,
  kEvent32 = 18,
  kEvent64 = 19,
  kFull64 = 20,
  kInstance64 = 21,
};

struct KernelClass {
  Guid guid;
  uint8_t group;
};

// Kernel events also come under headers that name their group by a GUID.
constexpr auto kKernelClasses = std::to_array<KernelClass>({
    {Guid::Parse("68fdd900-4a3e-11d1-84f4-0000f80464e3"), 0x00},
    {Guid::Parse("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c"), 0x02},
    {Guid::Parse("3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c"), 0x03},
    {Guid::Parse("3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c"), 0x05},
    {Guid::Parse("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc"), 0x0F},
    {Guid::Parse("222962ab-6180-4b88-a825-346b75f2a24a"), 0x10},
    {Guid::Parse("2cb15d1d-5fc1-11d2-abe1-00a0c911f518"), 0x14},
    {Guid::Parse("def2fe46-7bd6-4b80-bd94-f57fe20d0ce3"), 0x18},
});

constexpr size_t kActivityOffset = 64;
constexpr size_t kItemHeadSize = 8;

void RecogniseKernelClass(Record& record) {
  for (const KernelClass& kernel_class : kKernelClasses) {
    if (kernel_class.guid != record.provider) continue;
    record.source = RecordSource::kKernel;
    record.kernel_event = static_cast<KernelEvent>(kernel_class.group << 8 | record.opcode);
  }
}

void ReadLogger(ByteReader& reader, Record& record) {
  record.tid = reader.U32();
  record.pid = reader.U32();
}

// System, compact and perfinfo headers differ in which of the later fields they have.
void ReadKernelHeader(ByteReader& reader, bool has_logger, bool has_cpu_times, Record& record) {
  const uint16_t version = reader.U16();
  reader.Skip(4);  // Type, marker and size.
  const uint16_t event = reader.U16();
  record.version = static_cast<uint8_t>(version);
  record.opcode = static_cast<uint8_t>(event);
  record.kernel_event = static_cast<KernelEvent>(event);
  if (has_logger) ReadLogger(reader, record);
  record.ticks = reader.I64();

  const size_t pebs_words = version >> 15;
  const size_t counter_words = version >> 8 & 7;
  reader.Skip(8 * ((has_cpu_times ? 1 : 0) + pebs_words + counter_words));
}

void ReadClassicHeader(ByteReader& reader, bool has_instance, Record& record) {
  record.source = RecordSource::kClassic;
  reader.Skip(4);  // Size, type and marker.
  record.opcode = reader.U8();
  reader.Skip(1);  // Level.
  record.version = static_cast<uint8_t>(reader.U16());
  ReadLogger(reader, record);
  record.ticks = reader.I64();
  record.provider = reader.Read<Guid>();
  reader.Skip(has_instance ? 32 : 8);  // CPU times, then instance and parent.
  RecogniseKernelClass(record);
}

struct ExtendedItem {
  uint16_t type = 0;
  bool is_last = true;
  Bytes data;
};

ExtendedItem ReadExtendedItem(ByteReader& reader) {
  reader.Skip(2);  // The padded size, which follows from the data's.
  ExtendedItem item;
  item.type = reader.U16();
  item.is_last = (reader.U16() & 1) == 0;
  item.data = reader.Take(reader.U16());
  const size_t padding = -(kItemHeadSize + item.data.size()) % kRecordAlignment;
  reader.Skip(std::min(padding, reader.remaining()));
  return item;
}

void ReadEventHeader(ByteReader& reader, Record& record) {
  constexpr uint16_t kHasExtendedItems = 0x01;
  record.source = RecordSource::kProvider;
  reader.Skip(4);  // Size, type and marker.
  const uint16_t flags = reader.U16();
  reader.Skip(2);  // Property.
  ReadLogger(reader, record);
  record.ticks = reader.I64();
  record.provider = reader.Read<Guid>();
  record.id = reader.U16();
  record.version = reader.U8();
  reader.Skip(2);  // Channel and level.
  record.opcode = reader.U8();
  reader.Skip(34);  // Task, keywords, CPU times and activity.

  const Bytes after_header = reader.rest();
  for (bool more = (flags & kHasExtendedItems) != 0; more;)
    more = !ReadExtendedItem(reader).is_last;
  record.items = after_header.first(after_header.size() - reader.remaining());
  RecogniseKernelClass(record);
}

void ReadWppHeader(ByteReader& reader, Record& record) {
  enum Option : uint16_t {
    kSequence = 0x01,
    kGuid = 0x02,
    kComponent = 0x04,
    kEitherTimestamp = 0x18,
    kLogger = 0x20,
    kPointers32 = 0x40,
  };
  record.source = RecordSource::kWpp;
  record.opcode = record.version = 0;
  record.ticks.reset();
  reader.Skip(4);  // Size and markers.
  record.id = reader.U16();
  const uint16_t options = reader.U16();
  record.pointer_size = (options & kPointers32) != 0 ? 4 : 8;
  if ((options & kSequence) != 0) reader.Skip(4);
  if ((options & kGuid) != 0) {
    record.provider = reader.Read<Guid>();
  } else if ((options & kComponent) != 0) {
    reader.Skip(4);
  }
  if ((options & kEitherTimestamp) != 0) record.ticks = reader.I64();
  if ((options & kLogger) != 0) ReadLogger(reader, record);
}

void ReadTypedHeader(HeaderType type, ByteReader& reader, Record& record) {
  switch (type) {
    case HeaderType::kSystem32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kSystem64:
      return ReadKernelHeader(reader, /*has_logger=*/true, /*has_cpu_times=*/true, record);
    case HeaderType::kCompact32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kCompact64:
      return ReadKernelHeader(reader, /*has_logger=*/true, /*has_cpu_times=*/false, record);
    case HeaderType::kPerfInfo32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kPerfInfo64:
      return ReadKernelHeader(reader, /*has_logger=*/false, /*has_cpu_times=*/false, record);
    case HeaderType::kFull32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kFull64:
      return ReadClassicHeader(reader, /*has_instance=*/false, record);
    case HeaderType::kInstance32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kInstance64:
      return ReadClassicHeader(reader, /*has_instance=*/true, record);
    case HeaderType::kEvent32:
      record.pointer_size = 4;
      [[fallthrough]];
    case HeaderType::kEvent64:
      return ReadEventHeader(reader, record);
  }
  reader.Fail();
}

}  // namespace

size_t ClaimedRecordSize(Bytes bytes) {
  if (bytes.size() < kRecordAlignment) return 0;
  size_t size = 0;
  if (bytes[3] == kWppMarker) {
    size = LoadOrZero<uint16_t>(bytes, 0);
  } else if (bytes[3] == kRecordMarker) {
    switch (static_cast<HeaderType>(bytes[2])) {
      case HeaderType::kSystem32:
      case HeaderType::kSystem64:
      case HeaderType::kCompact32:
      case HeaderType::kCompact64:
      case HeaderType::kPerfInfo32:
      case HeaderType::kPerfInfo64:
        size = LoadOrZero<uint16_t>(bytes, 4);
        break;
      case HeaderType::kFull32:
      case HeaderType::kFull64:
      case HeaderType::kInstance32:
      case HeaderType::kInstance64:
      case HeaderType::kEvent32:
      case HeaderType::kEvent64:
        size = LoadOrZero<uint16_t>(bytes, 0);
        break;
    }
  }
  return size < kRecordAlignment ? 0 : size;
}

// Flattened, so that the reader stays in registers.
[[gnu::flatten]] bool ParseRecord(Bytes bytes, Record& record) {
  // Field by field: assigning a fresh Record costs more than the rest of this function.
  record.source = RecordSource::kKernel;
  record.pointer_size = 8;
  record.pid = record.tid = kNoId;
  record.id = 0;
  record.provider = {};
  record.items = {};
  ByteReader reader(bytes);
  if (LoadOrZero<uint8_t>(bytes, 3) == kWppMarker) {
    ReadWppHeader(reader, record);
  } else {
    ReadTypedHeader(LoadOrZero<HeaderType>(bytes, 2), reader, record);
  }
  record.bytes = bytes;
  record.payload = reader.rest();
  return reader.ok();
}

ExtendedItems ParseExtendedItems(const Record& record) {
  enum Type : uint16_t { kStack32 = 5, kStack64 = 6, kSchema = 11, kProviderTraits = 12 };
  ExtendedItems items;
  for (ByteReader reader(record.items); !reader.empty();) {
    const ExtendedItem item = ReadExtendedItem(reader);
    ByteReader data(item.data);
    if (item.type == kSchema) {
      items.schema = item.data;
    } else if (item.type == kProviderTraits) {
      data.Skip(2);  // Size.
      items.provider_name = data.TakeZeroTerminated<uint8_t>();
    } else if (item.type == kStack32 || item.type == kStack64) {
      data.Skip(8);  // Match id.
      items.stack = {data.rest(), static_cast<uint8_t>(item.type == kStack32 ? 4 : 8)};
    }
  }
  return items;
}

uint64_t KeywordsOf(const Record& record) {
  constexpr size_t kKeywordsOffset = 48;
  if (record.source != RecordSource::kProvider) return 0;
  return LoadOrZero<uint64_t>(record.bytes, kKeywordsOffset);
}

Guid ActivityOf(const Record& record) {
  if (record.source != RecordSource::kProvider) return {};
  return LoadOrZero<Guid>(record.bytes, kActivityOffset);
}

}  // namespace tracelode::etl
