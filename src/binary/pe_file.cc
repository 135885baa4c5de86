#include "binary/pe_file.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text/debug_id.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

constexpr size_t kPeSectionHeaderSize = 40;
enum PeDirectory { kExportTable = 0, kExceptionTable = 3, kDebugTable = 6 };

}  // namespace

std::vector<PeSection> ParsePeSections(Bytes table) {
  constexpr uint32_t kExecutable = 0x20000000;
  std::vector<PeSection> sections;
  for (ByteReader reader(table); reader.remaining() >= kPeSectionHeaderSize;) {
    const Bytes header = reader.Take(kPeSectionHeaderSize);
    const auto field = [&](size_t offset) { return LoadOrZero<uint32_t>(header, offset); };
    sections.push_back({.address = field(12),
                        .size = field(8),
                        .file_offset = field(20),
                        .file_size = field(16),
                        .is_code = (field(36) & kExecutable) != 0});
  }
  return sections;
}

PeFile::PeFile(SharedSource source) : source_(std::move(source)) {
  constexpr size_t kFileHeaderSize = 24;
  constexpr uint16_t k64BitMagic = 0x20B;
  const uint64_t start = LoadOrZero<uint32_t>(source_->Read(0x3C, 4), 0);
  const std::vector<uint8_t> header = source_->Read(start, kFileHeaderSize);
  if (LoadOrZero<uint32_t>(header, 0) != 0x4550) throw Error("has no PE header");
  machine_ = LoadOrZero<PeMachine>(header, 4);
  link_time_ = LoadOrZero<uint32_t>(header, 8);

  const std::vector<uint8_t> optional =
      source_->Read(start + kFileHeaderSize, LoadOrZero<uint16_t>(header, 20));
  image_size_ = LoadOrZero<uint32_t>(optional, 56);
  checksum_ = LoadOrZero<uint32_t>(optional, 64);
  const bool is_64_bit = LoadOrZero<uint16_t>(optional, 0) == k64BitMagic;
  image_base_ = is_64_bit ? LoadOrZero<uint64_t>(optional, 24) : LoadOrZero<uint32_t>(optional, 28);
  const Bytes directories = SliceOf(optional, is_64_bit ? 112 : 96);
  directories_.assign(directories.begin(), directories.end());

  const size_t section_count = LoadOrZero<uint16_t>(header, 6);
  sections_ = ParsePeSections(source_->Read(start + kFileHeaderSize + optional.size(),
                                            section_count * kPeSectionHeaderSize));
  const auto is_cut = [&](const PeSection& section) {
    return uint64_t{section.file_offset} + section.file_size > source_->size();
  };
  if (header.size() < kFileHeaderSize || sections_.size() < section_count ||
      std::any_of(sections_.begin(), sections_.end(), is_cut)) {
    throw Error("is cut short");
  }
}

PdbReference PeFile::Pdb() const {
  constexpr size_t kEntrySize = 28;
  constexpr size_t kMostEntries = 64;
  constexpr uint32_t kCodeView = 2;
  constexpr size_t kPathOffset = 24;
  const Directory directory = DirectoryAt(kDebugTable);
  const std::vector<uint8_t> table =
      Read(directory.address, std::min<size_t>(directory.size, kEntrySize * kMostEntries));
  for (ByteReader entries(table); entries.remaining() >= kEntrySize;) {
    const Bytes entry = entries.Take(kEntrySize);
    if (LoadOrZero<uint32_t>(entry, 12) != kCodeView) continue;
    const uint64_t position = LoadOrZero<uint32_t>(entry, 24);
    const std::vector<uint8_t> record = source_->Read(position, kPathOffset);
    if (record.size() < kPathOffset || !AsText(record).starts_with("RSDS")) continue;
    return {NarrowToUtf8(AsBytes(source_->ReadText(position + kPathOffset))),
            DebugIdOf(SliceOf(record, 4, 16), LoadOrZero<uint32_t>(record, 20))};
  }
  return {};
}

std::vector<PeExport> PeFile::Exports() const {
  const Directory directory = DirectoryAt(kExportTable);
  const std::vector<uint8_t> header = Read(directory.address, 40);
  const auto field = [&](size_t offset) -> uint64_t {
    return LoadOrZero<uint32_t>(header, offset);
  };
  const std::vector<uint8_t> addresses = Read(field(28), field(20) * 4);
  const std::vector<uint8_t> names = Read(field(32), field(24) * 4);
  const std::vector<uint8_t> ordinals = Read(field(36), field(24) * 2);

  std::vector<PeExport> exports;
  for (size_t i = 0; i < std::min(names.size() / 4, ordinals.size() / 2); ++i) {
    const size_t ordinal = LoadOrZero<uint16_t>(ordinals, i * 2);
    const auto address = LoadOrZero<uint32_t>(addresses, ordinal * 4);
    const bool is_forwarded = address - directory.address < directory.size;
    const PeSection* section = SectionAt(address);
    if (!is_forwarded && section != nullptr && section->is_code) {
      exports.push_back({address, LoadOrZero<uint32_t>(names, i * 4)});
    }
  }
  return exports;
}

FunctionRanges PeFile::UnwindRanges() const {
  const Directory directory = DirectoryAt(kExceptionTable);
  const std::vector<uint8_t> table = Read(directory.address, directory.size);
  if (machine_ == PeMachine::kX64) return FunctionRanges(X64Ranges(ByteReader(table)));
  if (machine_ == PeMachine::kArm64) return FunctionRanges(Arm64Ranges(ByteReader(table)));
  return {};
}

std::vector<FunctionRange> PeFile::X64Ranges(ByteReader table) const {
  constexpr uint32_t kIsChained = 4 << 3;
  constexpr int kLongestChain = 32;
  std::vector<FunctionRange> ranges;
  while (table.remaining() >= 12) {
    FunctionRange range = {table.U32(), table.U32()};
    range.function = range.begin;
    uint64_t unwind = table.U32();
    for (int link = 0; link < kLongestChain; ++link) {
      // The entry that this one continues is named directly, or follows its unwind codes.
      uint64_t parent = unwind - 1;
      if (unwind % 2 == 0) {
        const uint32_t header = ReadU32(unwind);
        if ((header & kIsChained) == 0) break;
        const uint32_t code_count = (header >> 16) & 0xFF;
        parent = unwind + 4 + (code_count + code_count % 2) * 2;
      }
      range.function = ReadU32(parent);
      unwind = ReadU32(parent + 8);
    }
    ranges.push_back(range);
  }
  return ranges;
}

std::vector<FunctionRange> PeFile::Arm64Ranges(ByteReader table) const {
  std::vector<FunctionRange> ranges;
  while (table.remaining() >= 8) {
    const uint64_t begin = table.U32();
    const uint32_t unwind = table.U32();
    const bool is_packed = (unwind & 3) != 0;
    const uint64_t instructions = is_packed ? (unwind >> 2) & 0x7FF : ReadU32(unwind) & 0x3FFFF;
    ranges.push_back({begin, begin + instructions * 4, begin});
  }
  return ranges;
}

std::vector<uint8_t> PeFile::Read(uint64_t address, uint64_t size) const {
  const PeSection* section = SectionAt(address);
  if (section == nullptr) return {};
  const uint64_t skipped = address - section->address;
  return source_->Read(section->file_offset + skipped,
                       std::min(size, section->file_size - skipped));
}

std::string PeFile::ReadText(uint32_t address) const {
  const PeSection* section = SectionAt(address);
  if (section == nullptr) return "";
  return source_->ReadText(uint64_t{section->file_offset} + address - section->address);
}

PeFile::Directory PeFile::DirectoryAt(size_t index) const {
  return LoadOrZero<Directory>(directories_, index * sizeof(Directory));
}

const PeSection* PeFile::SectionAt(uint64_t address) const {
  for (const PeSection& section : sections_) {
    if (address >= section.address && address - section.address < section.file_size) {
      return &section;
    }
  }
  return nullptr;
}

uint32_t PeFile::ReadU32(uint64_t address) const {
  return LoadOrZero<uint32_t>(Read(address, 4), 0);
}

}  // namespace tracelode
