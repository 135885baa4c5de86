#include "formats/jitdump/jitdump_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/jitdump/code_file.h"
#include "trace/code/jit_name.h"

namespace tracelode::jitdump {
namespace {

constexpr uint32_t kMagicNumber = 0x4A695444;
constexpr size_t kFileHeaderSize = 40;
constexpr size_t kRecordHeaderSize = 16;

enum RecordType : uint32_t { kLoad = 0, kMove = 1, kLineTable = 2, kUnwinding = 4 };

// For these tiers V8 writes offsets in the bytecode as if they were offsets in the machine code.
bool RunsBytecode(Tier tier) {
  return tier == Tier::kInterpreter || tier == Tier::kBaseline;
}

}  // namespace

bool StartsLikeJitdump(Bytes head) {
  return LoadOrZero<uint32_t>(head, 0) == kMagicNumber;
}

bool IsJitdumpPath(std::string_view path) {
  std::string_view name = BaseName(path);
  if (!TakePrefix(name, "jit-")) return false;
  std::string_view ids = TakeUntil(name, '.');
  return name == "dump" && ParseDecimal(TakeUntil(ids, '-')) && (ids.empty() || ParseDecimal(ids));
}

void Reader::Read(LiveCodeResolver& names) {
  // Of a larger record, only the start is needed here.
  constexpr size_t kBlockSize = size_t{256} << 10;
  const uint64_t size = file_->size();
  if (std::exchange(seen_size_, size) == size || is_unreadable_) return;
  if ((position_ == 0 && !ReadHeader(names)) || position_ >= size) return;

  std::vector<uint8_t> buffer(std::min<uint64_t>(kBlockSize, size - position_));
  for (is_cut_ = false; position_ < size && !is_cut_ && !is_unreadable_;) {
    Bytes block = file_->ReadInto(position_, buffer);
    is_cut_ = block.empty();
    for (bool is_first = true; !block.empty(); is_first = false) {
      const auto length = LoadOrZero<uint32_t>(block, 4);
      const bool is_whole = block.size() >= std::max<size_t>(length, kRecordHeaderSize);
      if (!is_whole && !is_first) break;
      if (block.size() >= kRecordHeaderSize && length < kRecordHeaderSize) {
        // A file that was extended before it was written ends in zeros.
        is_cut_ = length == 0;
        is_unreadable_ = !is_cut_;
        malformed_records_ += is_cut_ ? 0 : 1;
        break;
      }
      if (!ReadRecord(SliceOf(block, 0, length), names)) {
        is_cut_ = !is_whole && block.size() < kBlockSize;
        if (is_cut_) break;
        ++malformed_records_;
      }
      position_ += length;
      block = SliceOf(block, length);
    }
  }
}

std::optional<uint64_t> Reader::FirstTimestamp() const {
  const auto header_size = LoadOrZero<uint32_t>(file_->Read(0, kFileHeaderSize), 8);
  const std::vector<uint8_t> record = file_->Read(header_size, kRecordHeaderSize);
  if (record.size() < kRecordHeaderSize) return std::nullopt;
  return LoadOrZero<uint64_t>(record, 8);
}

bool Reader::ReadHeader(LiveCodeResolver& names) {
  constexpr uint32_t kV8Filler = 0xDEADBEEF;
  constexpr uint64_t kCountsCycles = 1;
  const std::vector<uint8_t> header = file_->Read(0, kFileHeaderSize);
  is_cut_ = header.size() < kFileHeaderSize;
  if (is_cut_) return false;
  position_ = LoadOrZero<uint32_t>(header, 8);
  if (!StartsLikeJitdump(header) || position_ < kFileHeaderSize) {
    is_unreadable_ = true;
    ++malformed_records_;
    return false;
  }
  if ((LoadOrZero<uint64_t>(header, 32) & kCountsCycles) != 0) origin_.reset();
  is_from_v8_ = LoadOrZero<uint32_t>(header, 16) == kV8Filler;
  code_file_ = names.Keep(OpenCodeFile(file_, LoadOrZero<Processor>(header, 12), is_from_v8_));
  return true;
}

bool Reader::ReadRecord(Bytes record, LiveCodeResolver& names) {
  ByteReader reader(record);
  const uint32_t type = reader.U32();
  reader.Skip(4);
  const uint64_t timestamp = reader.U64();
  if (type == kLoad) return ReadLoad(record, timestamp, names);
  if (type == kLineTable) {
    lines_position_ = position_;
    lines_address_ = reader.U64();
  }
  // V8's code keeps a frame pointer, and its addresses are soon reused.
  if (type == kUnwinding && on_unwinding_ && !is_from_v8_) {
    const uint64_t size = reader.U64();
    reader.Skip(16);  // The sizes of its index, and in memory.
    const Bytes eh_frame = SliceOf(reader.rest(), 0, size);
    if (eh_frame.size() < size) return false;
    eh_frame_.assign(eh_frame.begin(), eh_frame.end());
  }
  if (type == kMove) {
    reader.Skip(16);  // Process, thread and mapping.
    const uint64_t from = reader.U64();
    const uint64_t to = reader.U64();
    const uint64_t size = reader.U64();
    if (reader.ok() && origin_) {
      names.Move(TimesOf(timestamp).begin, from, AddressRange::OfSize(to, size));
    }
  }
  return reader.ok();
}

// The name precedes the code, so a record that is cut inside its code still gives a name.
bool Reader::ReadLoad(Bytes record, uint64_t timestamp, LiveCodeResolver& names) {
  ByteReader reader(SliceOf(record, kRecordHeaderSize));
  reader.Skip(16);  // Process, thread and mapping.
  const uint64_t address = reader.U64();
  const uint64_t size = reader.U64();
  reader.Skip(8);  // Its number.
  const std::string_view name = reader.CString();
  if (!reader.ok()) return false;

  const uint64_t code_start = record.size() - reader.remaining();
  const bool has_code = size <= LoadOrZero<uint32_t>(record, 4) - code_start;
  const TimeRange times = TimesOf(timestamp);
  const bool has_lines = lines_position_ != 0 && lines_address_ == address;
  const bool has_bytecode_lines = has_lines && is_from_v8_ && RunsBytecode(ParseJitName(name).tier);
  const bool is_possible = names.Add({.addresses = AddressRange::OfSize(address, size),
                                      .earliest = times.begin,
                                      .latest = times.end,
                                      .name = {.function = name, .kind = CodeKind::kUnknown},
                                      .needs_parsing = true,
                                      .file = code_file_,
                                      .line_position = has_lines ? lines_position_ : 0,
                                      .code_position = has_code ? position_ + code_start : 0,
                                      .has_bytecode_lines = has_bytecode_lines});
  if (!eh_frame_.empty()) on_unwinding_(AddressRange::OfSize(address, size), eh_frame_);
  eh_frame_.clear();
  lines_position_ = 0;
  malformed_records_ += is_possible ? 0 : 1;
  return true;
}

TimeRange Reader::TimesOf(uint64_t timestamp) const {
  if (!origin_) return {kBeforeTrace, kAfterTrace};
  const TimeNs time = TimeSince(*origin_, timestamp);
  return {time, time};
}

}  // namespace tracelode::jitdump
