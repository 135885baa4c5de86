#include "formats/etl/container/logfile_header.h"

#include <algorithm>
#include <vector>

#include "formats/etl/container/buffer_scanner.h"
#include "formats/etl/container/buffer_unpacker.h"
#include "formats/etl/container/clock.h"
#include "formats/etl/records/record.h"

namespace tracelode::etl {
namespace {

constexpr size_t kSystemHeaderSize = 32;

std::optional<LogfileHeader> ParseLogfileHeader(const Record& record) {
  constexpr size_t kTimeZoneSize = 176;  // With its padding.
  ByteReader reader(record.payload);
  LogfileHeader header;
  header.ticks = record.ticks.value_or(0);
  header.buffer_size = reader.U32();
  header.os_major = reader.U8();
  header.os_minor = reader.U8();
  reader.Skip(2);  // Format version.
  header.os_build = reader.U32();
  header.cpu_count = reader.U32();
  header.end_filetime = reader.U64();
  reader.Skip(4);  // Timer resolution.
  header.maximum_size_mb = reader.U32();
  header.mode = reader.U32();
  header.buffers_written = reader.U32();
  reader.Skip(8);  // Start buffers, and a pointer size that need not be the records'.
  header.events_lost = reader.U32();
  header.cpu_mhz = reader.U32();
  reader.Skip(size_t{2} * record.pointer_size + kTimeZoneSize);
  header.boot_filetime = reader.U64();
  header.counter_frequency = reader.U64();
  header.start_filetime = reader.U64();
  header.clock_type = reader.Read<ClockType>();
  header.buffers_lost = reader.U32();
  if (!reader.ok()) return std::nullopt;

  if (header.buffer_size < 1024 || header.buffer_size > BufferHeader::kLargestBuffer) {
    header.buffer_size = 0;
  }
  return header;
}

// A session can run for months, but its records are not days older than its start.
bool IsBelievable(std::optional<TimeNs> record_time) {
  constexpr TimeNs kDay = TimeNs{24} * 3600 * 1'000'000'000;
  return record_time && *record_time > -kDay;
}

// What the first few sound buffers tell: when the records start, and whether they are compressed.
std::optional<LogfileHeader> GuessLogfileHeader(const ByteSource& file,
                                                const LogfileHeader& known) {
  constexpr int kMostBuffers = 16;
  BufferScanner scanner(file, known);
  BufferUnpacker unpacker;
  LogfileHeader guess = {.is_guessed = true};
  std::vector<int64_t> ticks;
  for (int buffer = 0; buffer < kMostBuffers; ++buffer) {
    const std::optional<BufferExtent> extent = scanner.Next();
    if (!extent) break;
    if (extent->state != BufferState::kIntact || extent->offset == 0) continue;
    RecordWalker walker = unpacker.Unpack(file, {}, *extent).Walk();
    const Record* first = walker.Next();
    if (first == nullptr || !first->ticks || first->source == RecordSource::kWpp) continue;
    // A whole header further in means an archive or disk image around a trace.
    if (first->Is(KernelEvent::kLogfileHeader)) return std::nullopt;
    ticks.push_back(*first->ticks);
    if (extent->header.Has(BufferHeader::kCompressed)) guess.mode = LogfileHeader::kCompressedMode;
  }
  if (ticks.empty()) return std::nullopt;
  // The median, as any one of them may be damaged too.
  std::sort(ticks.begin(), ticks.end());
  guess.ticks = ticks[ticks.size() / 2];
  const Clock clock(guess, 0);
  guess.ticks = *std::find_if(ticks.begin(), ticks.end(),
                              [&](int64_t other) { return IsBelievable(clock.ToTime(other)); });
  return guess;
}

}  // namespace

bool StartsWithLogfileHeader(Bytes head) {
  ByteReader reader(head);
  reader.Skip(BufferHeader::kSize + 2);
  const uint8_t type = reader.U8();
  const uint8_t marker = reader.U8();
  const uint16_t size = reader.U16();
  const auto event = reader.Read<KernelEvent>();
  const bool is_system_header = marker == 0xC0 && (type == 1 || type == 2);
  return reader.ok() && is_system_header && size > kSystemHeaderSize &&
         event == KernelEvent::kLogfileHeader;
}

std::optional<LogfileHeader> ReadLogfileHeader(const SharedSource& file) {
  const std::vector<uint8_t> head = file->Read(0, BufferHeader::kSize + UINT16_MAX);
  std::optional<LogfileHeader> header;
  if (StartsWithLogfileHeader(head)) {
    const Bytes rest = Bytes(head).subspan(BufferHeader::kSize);
    const size_t size = ClaimedRecordSize(rest);
    Record record;
    if (size <= rest.size() && ParseRecord(rest.first(size), record))
      header = ParseLogfileHeader(record);
  }

  // A damaged header need not cost the rest of the file.
  constexpr uint64_t kSearchedBytes = 4 << 20;
  const std::optional<LogfileHeader> guess =
      GuessLogfileHeader(*SliceSource(file, 0, kSearchedBytes), header.value_or(LogfileHeader()));
  if (!header) return guess;
  if (guess && !IsBelievable(Clock(*header, 0).ToTime(guess->ticks))) {
    header->ticks = guess->ticks;
    header->is_guessed = true;
  }
  return header;
}

WallTime FiletimeToWallTime(uint64_t filetime) {
  constexpr uint64_t kUnitsPerSecond = 10'000'000;
  constexpr int64_t kSecondsFrom1601To1970 = 11'644'473'600;
  return {static_cast<int64_t>(filetime / kUnitsPerSecond) - kSecondsFrom1601To1970,
          static_cast<uint32_t>(filetime % kUnitsPerSecond * 100)};
}

}  // namespace tracelode::etl
