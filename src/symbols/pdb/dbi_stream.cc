#include "symbols/pdb/dbi_stream.h"

#include "base/error.h"

namespace tracelode::pdb {

DbiStream::DbiStream(const MsfFile& msf) {
  constexpr uint32_t kDbiStream = 3;
  constexpr size_t kHeaderSize = 64;
  const SharedSource stream = msf.Stream(kDbiStream);
  const std::vector<uint8_t> header = stream->Read(0, kHeaderSize);
  if (header.empty()) throw Error("describes no linked program");
  if (header.size() < kHeaderSize || LoadOrZero<int32_t>(header, 0) != -1)
    throw Error("is damaged");
  age_ = LoadOrZero<uint32_t>(header, 8);
  publics_stream_ = LoadOrZero<uint16_t>(header, 16);
  records_stream_ = LoadOrZero<uint16_t>(header, 20);
  is_stripped_ = (LoadOrZero<uint16_t>(header, 56) & 2) != 0;
  machine_ = LoadOrZero<PeMachine>(header, 58);

  uint64_t position = kHeaderSize;
  const auto next_part = [&](size_t size_field) {
    const auto size = LoadOrZero<uint32_t>(header, size_field);
    position += size;
    return SliceSource(stream, position - size, size);
  };
  compilands_ = next_part(24);
  contributions_ = next_part(28);
  section_map_ = next_part(32);
  next_part(36);  // Source files.
  next_part(40);  // Type servers.
  next_part(52);  // Edit and continue.
  extra_streams_ = next_part(48)->Read(0, 64);
  if (position > stream->size()) throw Error("is damaged");
}

uint16_t DbiStream::StreamOf(ExtraStream kind) const {
  const size_t position = static_cast<size_t>(kind) * 2;
  return position + 2 <= extra_streams_.size() ? LoadOrZero<uint16_t>(extra_streams_, position)
                                               : UINT16_MAX;
}

std::vector<CompilandEntry> DbiStream::ReadCompilands() const {
  const std::vector<uint8_t> table = compilands_->Read(0, UINT64_MAX);
  std::vector<CompilandEntry> compilands;
  for (ByteReader reader(table); !reader.empty();) {
    const Bytes fixed = reader.Take(64);
    const std::string_view name = reader.CString();
    const std::string_view library = reader.CString();
    if (!reader.ok()) break;
    reader.Skip(-(name.size() + library.size() + 2) % 4);
    const auto symbols_size = LoadOrZero<uint32_t>(fixed, 36);
    const auto old_lines_size = LoadOrZero<uint32_t>(fixed, 40);
    compilands.push_back({.name = std::string(name),
                          .stream = LoadOrZero<uint16_t>(fixed, 34),
                          .symbols_size = symbols_size,
                          .lines_offset = uint64_t{symbols_size} + old_lines_size,
                          .lines_size = LoadOrZero<uint32_t>(fixed, 44)});
  }
  return compilands;
}

bool DbiStream::ForEachContribution(const std::function<void(const Contribution&)>& visit) const {
  constexpr uint32_t kSecondVersion = 0xEFFE0000 + 20140516;
  const size_t size =
      LoadOrZero<uint32_t>(contributions_->Read(0, 4), 0) == kSecondVersion ? 32 : 28;
  std::vector<uint8_t> buffer(size * 4096);
  for (uint64_t offset = 4; offset < contributions_->size(); offset += buffer.size()) {
    for (ByteReader reader(contributions_->ReadInto(offset, buffer)); reader.remaining() >= size;) {
      const Bytes entry = reader.Take(size);
      visit({.start = {LoadOrZero<uint16_t>(entry, 0), LoadOrZero<uint32_t>(entry, 4)},
             .size = LoadOrZero<uint32_t>(entry, 8),
             .compiland = LoadOrZero<uint16_t>(entry, 16)});
    }
  }
  return contributions_->size() >= 4 + size;
}

std::vector<uint32_t> DbiStream::ReadSectionSizes() const {
  constexpr size_t kEntrySize = 20;
  constexpr uint16_t kAbsoluteAddresses = 0x200;
  const std::vector<uint8_t> table = section_map_->Read(4, kEntrySize * UINT16_MAX);
  std::vector<uint32_t> sizes;
  for (ByteReader reader(table); reader.remaining() >= kEntrySize;) {
    const Bytes entry = reader.Take(kEntrySize);
    if ((LoadOrZero<uint16_t>(entry, 0) & kAbsoluteAddresses) != 0) continue;
    sizes.push_back(LoadOrZero<uint32_t>(entry, 16));
  }
  return sizes;
}

}  // namespace tracelode::pdb
