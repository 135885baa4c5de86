#include "binary/elf_file.h"

#include <array>
#include <utility>

#include "base/archive/inflate.h"
#include "base/error.h"
#include "base/text/debug_id.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

constexpr size_t kLongestNotes = size_t{64} << 10;

size_t PaddedToFour(size_t size) {
  return (size + 3) / 4 * 4;
}

}  // namespace

std::string BuildIdInNotes(Bytes notes) {
  constexpr uint32_t kBuildIdNote = 3;
  for (ByteReader reader(notes); !reader.empty();) {
    const uint32_t name_size = reader.U32();
    const uint32_t value_size = reader.U32();
    const uint32_t type = reader.U32();
    const std::string_view name = AsText(reader.Take(PaddedToFour(name_size)));
    if (type == kBuildIdNote && name.starts_with("GNU")) return HexOf(reader.Take(value_size));
    reader.Skip(PaddedToFour(value_size));
  }
  return "";
}

std::string DebugIdOfBuildId(std::string_view build_id) {
  std::array<uint8_t, 16> guid{};
  for (size_t i = 0; i < guid.size() && i * 2 < build_id.size(); ++i) {
    guid[i] = static_cast<uint8_t>(ParseHex(build_id.substr(i * 2, 2)).value_or(0));
  }
  return DebugIdOf(guid, 0);
}

ElfFile::ElfFile(SharedSource source) : source_(std::move(source)) {
  constexpr uint16_t kRelocatable = 1;
  constexpr uint16_t kArm = 40;
  const std::vector<uint8_t> header = source_->Read(0, 64);
  pointer_size_ = LoadOrZero<uint8_t>(header, 4) == 1 ? 4 : 8;
  if (LoadOrZero<uint8_t>(header, 5) == 2) throw Error("is big-endian");

  ByteReader reader(SliceOf(header, 16));
  is_object_file_ = reader.U16() == kRelocatable;
  machine_ = reader.U16();
  has_thumb_code_ = machine_ == kArm;
  reader.Skip(4);  // Version.
  entry_address_ = reader.Pointer(pointer_size_);
  const uint64_t segments_offset = reader.Pointer(pointer_size_);
  const uint64_t sections_offset = reader.Pointer(pointer_size_);
  reader.Skip(6);  // Flags and header size.
  const size_t segment_size = reader.U16();
  const size_t segment_count = reader.U16();
  const size_t section_size = reader.U16();
  const size_t section_count = reader.U16();
  const uint32_t names_index = reader.U16();
  if (!reader.ok()) throw Error("is cut short");

  ReadSegments(source_->Read(segments_offset, segment_size * segment_count), segment_size);
  if (sections_offset != 0) ReadSections(sections_offset, section_size, section_count, names_index);
  // A debug file's segments no longer say where its notes are.
  if (const ElfSection* note = Find(".note.gnu.build-id")) build_id_ = BuildIdInNotes(Read(*note));
}

void ElfFile::ReadSegments(Bytes table, size_t entry_size) {
  enum Type : uint32_t { kLoad = 1, kNote = 4, kUnwindIndex = 0x6474E550 };
  const bool is_wide = pointer_size_ == 8;
  for (ByteReader entries(table); !entries.empty();) {
    ByteReader entry(entries.Take(entry_size));
    const uint32_t type = entry.U32();
    uint32_t flags = is_wide ? entry.U32() : 0;
    ElfSegment segment = {.file_offset = entry.Pointer(pointer_size_)};
    segment.address = entry.Pointer(pointer_size_);
    entry.Skip(pointer_size_);
    segment.file_size = entry.Pointer(pointer_size_);
    segment.memory_size = entry.Pointer(pointer_size_);
    if (!is_wide) flags = entry.U32();
    segment.is_code = (flags & 1) != 0;

    if (type == kLoad) segments_.push_back(segment);
    if (type == kUnwindIndex) unwind_index_ = segment;
    if (type == kNote && build_id_.empty()) {
      build_id_ = BuildIdInNotes(
          source_->Read(segment.file_offset, std::min<uint64_t>(segment.file_size, kLongestNotes)));
    }
  }
  if (!segments_.empty()) base_address_ = segments_.front().address;
}

std::optional<uint64_t> ElfFile::FileOffsetOf(uint64_t address) const {
  for (const ElfSegment& segment : segments_) {
    const uint64_t distance = address - segment.address;
    if (distance < segment.file_size) return segment.file_offset + distance;
  }
  return std::nullopt;
}

std::optional<uint64_t> ElfFile::AddressOf(uint64_t file_offset) const {
  for (const ElfSegment& segment : segments_) {
    const uint64_t distance = file_offset - segment.file_offset;
    if (distance < segment.file_size) return segment.address + distance;
  }
  return std::nullopt;
}

void ElfFile::ReadSections(uint64_t offset, size_t entry_size, uint64_t count,
                           uint32_t names_index) {
  // Numbers too large for the file's header stand in the first section's.
  const ElfSection first = ParseSection(source_->Read(offset, entry_size));
  if (count == 0) count = first.size;
  if (names_index == UINT16_MAX) names_index = first.link;
  if (entry_size < 40 || offset > source_->size() ||
      count > (source_->size() - offset) / entry_size) {
    throw Error("is cut short");
  }

  const std::vector<uint8_t> table = source_->Read(offset, count * entry_size);
  const std::vector<uint8_t> names =
      Read(ParseSection(SliceOf(table, uint64_t{names_index} * entry_size, entry_size)));
  for (ByteReader entries(table); !entries.empty();) {
    constexpr size_t kLongestName = 256;
    const Bytes header = entries.Take(entry_size);
    ElfSection& section = sections_.emplace_back(ParseSection(header));
    section.name =
        ByteReader(SliceOf(names, LoadOrZero<uint32_t>(header, 0), kLongestName)).CString();
    const bool is_cut = section.file_offset > source_->size() ||
                        section.size > source_->size() - section.file_offset;
    if (section.type != 0 && section.has_content() && is_cut) throw Error("is cut short");
  }
}

ElfSection ElfFile::ParseSection(Bytes header) const {
  ByteReader reader(SliceOf(header, 4));
  return {.type = reader.U32(),
          .flags = reader.Pointer(pointer_size_),
          .address = reader.Pointer(pointer_size_),
          .file_offset = reader.Pointer(pointer_size_),
          .size = reader.Pointer(pointer_size_),
          .link = reader.U32()};
}

const ElfSection* ElfFile::Find(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && section.has_content()) return &section;
  }
  return nullptr;
}

std::vector<uint8_t> ElfFile::Read(const ElfSection& section) const {
  return source_->Read(section.file_offset, section.size);
}

std::string ElfFile::DebugId() const {
  if (!build_id_.empty()) return DebugIdOfBuildId(build_id_);
  const ElfSection* code = Find(".text");
  if (code == nullptr) return "";
  constexpr uint64_t kPageSize = 4096;
  const std::vector<uint8_t> page =
      source_->Read(code->file_offset, std::min(code->size, kPageSize));
  std::array<uint8_t, 16> guid{};
  for (size_t i = 0; i < page.size(); ++i) guid[i % guid.size()] ^= page[i];
  return DebugIdOf(guid, 0);
}

// A recorder needs it at each exec, so it reads a bounded amount.
uint32_t ElfFile::Checksum() const {
  constexpr uint64_t kSamples = 64;
  constexpr uint64_t kSampleBytes = uint64_t{16} << 10;
  constexpr uint64_t kLargestTable = uint64_t{8} << 20;
  if (!build_id_.empty()) return 0;
  const uint64_t size = source_->size();
  auto crc = static_cast<uint32_t>(size);
  for (uint64_t offset = 0; offset < size; offset += std::max(kSampleBytes, size / kSamples))
    crc = ExtendCrc32(crc, source_->Read(offset, kSampleBytes));
  for (const char* name : {".symtab", ".strtab", ".gnu_debuglink"}) {
    if (const ElfSection* table = Find(name); table != nullptr && table->size > 0)
      crc =
          ExtendCrc32(crc, source_->Read(table->file_offset, std::min(table->size, kLargestTable)));
  }
  return std::max(crc, 1U);
}

std::optional<DebugLink> ElfFile::FindDebugLink() const {
  const ElfSection* section = Find(".gnu_debuglink");
  if (section == nullptr) return std::nullopt;
  const std::vector<uint8_t> content = Read(*section);
  const std::string_view name = ByteReader(content).CString();
  return DebugLink{NarrowToUtf8(AsBytes(name)),
                   LoadOrZero<uint32_t>(content, PaddedToFour(name.size() + 1))};
}

std::optional<SharedDwarfLink> ElfFile::FindSharedDwarfLink() const {
  const ElfSection* section = Find(".gnu_debugaltlink");
  if (section == nullptr) return std::nullopt;
  const std::vector<uint8_t> content = Read(*section);
  ByteReader reader(content);
  const std::string_view path = reader.CString();
  return SharedDwarfLink{NarrowToUtf8(AsBytes(path)), HexOf(reader.rest())};
}

std::map<std::string, uint64_t> ElfFile::ExportsStartingWith(std::string_view prefix) const {
  const ElfSection* table = Find(".dynsym");
  if (table == nullptr || table->link >= sections_.size()) return {};
  const std::vector<uint8_t> names = Read(sections_[table->link]);
  const std::vector<uint8_t> entries = Read(*table);
  const bool is_wide = pointer_size_ == 8;
  std::map<std::string, uint64_t> exports;
  for (ByteReader reader(entries); !reader.empty();) {
    const Bytes entry = reader.Take(is_wide ? 24 : 16);
    const Bytes name = SliceOf(names, LoadOrZero<uint32_t>(entry, 0));
    const uint64_t address = ByteReader(SliceOf(entry, is_wide ? 8 : 4)).Pointer(pointer_size_);
    if (address != 0 && AsText(name).starts_with(prefix))
      exports.emplace(ByteReader(SliceOf(name, prefix.size())).CString(), address);
  }
  return exports;
}

std::vector<ElfFunction> ElfFile::Functions(const ElfSection& table,
                                            std::vector<uint64_t>* files) const {
  constexpr int kWeak = 2;
  enum Type : uint8_t { kNoType = 0, kFunction = 2, kFile = 4, kIndirectFunction = 10 };
  if (table.link >= sections_.size()) return {};
  const uint64_t names_offset = sections_[table.link].file_offset;
  const std::vector<uint8_t> entries = Read(table);
  const bool is_wide = pointer_size_ == 8;

  std::vector<ElfFunction> functions;
  uint32_t file = 0;
  for (ByteReader reader(entries); !reader.empty();) {
    const Bytes entry = reader.Take(is_wide ? 24 : 16);
    const auto name = LoadOrZero<uint32_t>(entry, 0);
    const auto info = LoadOrZero<uint8_t>(entry, is_wide ? 4 : 12);
    const auto section = LoadOrZero<uint16_t>(entry, is_wide ? 6 : 14);
    ByteReader extent(SliceOf(entry, is_wide ? 8 : 4));
    const uint64_t address = extent.Pointer(pointer_size_);
    const uint64_t size = extent.Pointer(pointer_size_);
    const bool is_local = info >> 4 == 0;
    const int type = info & 15;
    if (type == kFile && files != nullptr) {
      // One without a name precedes the symbols that the linker has made local.
      if (name != 0) files->push_back(names_offset + name);
      file = name == 0 ? 0 : static_cast<uint32_t>(files->size());
    }
    // Assembly code often gives its functions no type, but a local symbol without one is a label.
    const bool is_function = type == kFunction || type == kIndirectFunction ||
                             (type == kNoType && (!is_local || size > 0));
    if (!is_function || name == 0 || section >= sections_.size() || !sections_[section].is_code()) {
      continue;
    }
    functions.push_back({.address = has_thumb_code_ ? address & ~uint64_t{1} : address,
                         .size = size,
                         .section_end = sections_[section].address + sections_[section].size,
                         .name_offset = names_offset + name,
                         .is_local = is_local,
                         .is_weak = info >> 4 == kWeak,
                         .file = is_local ? file : 0});
  }
  return functions;
}

}  // namespace tracelode
