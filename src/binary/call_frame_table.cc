#include "binary/call_frame_table.h"

#include <algorithm>

#include "base/containers/search.h"

namespace tracelode {

CallFrameTable::CallFrameTable(const ElfFile& elf)
    : elf_(elf), entries_(CachedSource(elf.shared_source())) {
  // A statically linked program often has no index.
  if (!ReadIndex()) BuildIndex();
}

std::optional<CallFrameTable::Found> CallFrameTable::Find(uint64_t address) {
  const FrameIndexRow* row =
      LastAtOrBefore(index_, static_cast<int64_t>(address - origin_),
                     [](const FrameIndexRow& other) { return int64_t{other.code}; });
  if (row == nullptr) return std::nullopt;

  const uint64_t body = origin_ + row->entry + 4;
  ByteReader reader(ReadEntry(body - 4, latest_));
  const uint32_t distance_to_common = reader.U32();
  const CommonFrameEntry* common = reader.ok() ? CommonAt(body - distance_to_common) : nullptr;
  if (common == nullptr) return std::nullopt;
  const std::optional<FrameEntry> entry =
      ParseFrameEntry(reader, body + 4, *common, elf_.pointer_size());
  if (!entry || address - entry->begin >= entry->size) return std::nullopt;
  return Found{common, *entry};
}

bool CallFrameTable::ReadIndex() {
  const ElfSegment& segment = elf_.unwind_index();
  const ByteSource& file = elf_.source();
  const std::vector<uint8_t> header =
      file.Read(segment.file_offset, std::min<uint64_t>(segment.file_size, kFrameIndexHeaderSize));
  const uint64_t size = uint64_t{LoadOrZero<uint32_t>(header, 8)} * sizeof(FrameIndexRow);
  if (LoadOrZero<uint32_t>(header, 0) != kUsualFrameIndex || size > file.size()) return false;

  origin_ = segment.address;
  index_.resize(size / sizeof(FrameIndexRow));
  const std::span<uint8_t> rows(reinterpret_cast<uint8_t*>(index_.data()), size);
  index_.resize(file.ReadInto(segment.file_offset + kFrameIndexHeaderSize, rows).size() /
                sizeof(FrameIndexRow));
  return true;
}

void CallFrameTable::BuildIndex() {
  origin_ = elf_.base_address();
  ForEachFrameEntry(elf_, [&](uint64_t address, const FrameEntry& entry) {
    if (entry.begin - origin_ > INT32_MAX || address - origin_ > INT32_MAX) return;
    index_.push_back(
        {static_cast<int32_t>(entry.begin - origin_), static_cast<int32_t>(address - origin_)});
  });
  SortBy(index_, &FrameIndexRow::code);
}

Bytes CallFrameTable::ReadEntry(uint64_t address, std::vector<uint8_t>& storage) const {
  constexpr size_t kUsualSize = 256;
  constexpr uint32_t kLargestSize = uint32_t{1} << 20;
  const std::optional<uint64_t> offset = elf_.FileOffsetOf(address);
  if (!offset) return {};
  storage.resize(kUsualSize);
  Bytes bytes = entries_->ReadInto(*offset, storage);
  const auto length = LoadOrZero<uint32_t>(bytes, 0);
  if (length > kLargestSize) return {};
  if (length + 4 > bytes.size()) {
    storage.resize(length + 4);
    bytes = entries_->ReadInto(*offset, storage);
  }
  return SliceOf(bytes, 4, length);
}

const CommonFrameEntry* CallFrameTable::CommonAt(uint64_t address) {
  const auto [common, is_new] = commons_.try_emplace(address);
  if (is_new) {
    ByteReader reader(ReadEntry(address, common->second.storage));
    if (reader.U32() == 0)
      common->second.entry = ParseCommonFrameEntry(reader, elf_.pointer_size());
  }
  const std::optional<CommonFrameEntry>& entry = common->second.entry;
  return entry ? &*entry : nullptr;
}

}  // namespace tracelode
