#include "base/archive/zip.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

#include "base/text/utf8.h"

// The layouts are those of PKWARE's APPNOTE.TXT, section 4.
namespace tracelode {
namespace {

constexpr uint32_t kLocalHeaderMagic = 0x04034B50;
constexpr uint32_t kDirectoryEntryMagic = 0x02014B50;
constexpr uint32_t kZip64EndMagic = 0x06064B50;
constexpr uint32_t kZip64LocatorMagic = 0x07064B50;
constexpr std::string_view kEndMagic = "PK\5\6";
constexpr std::string_view kLocalHeaderText = "PK\3\4";

constexpr size_t kLocalHeaderSize = 30;
constexpr size_t kEndSize = 22;
constexpr size_t kZip64EndSize = 56;
constexpr size_t kZip64LocatorSize = 20;
constexpr size_t kLongestDataDescriptor = 24;
constexpr uint64_t kLargestDirectory = uint64_t{256} << 20;

constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint16_t kEncryptedFlag = 0x1;
constexpr uint16_t kSizesFollowDataFlag = 0x8;

// The fields that a local header and a directory entry share, from the flags on.
struct EntryFields {
  uint16_t flags = 0;
  uint16_t method = 0;
  uint32_t crc = 0;
  uint64_t stored_size = 0;
  uint64_t full_size = 0;
  uint16_t path_length = 0;
  uint16_t extra_length = 0;
};

EntryFields ReadEntryFields(ByteReader& reader) {
  EntryFields fields;
  fields.flags = reader.U16();
  fields.method = reader.U16();
  reader.Skip(4);  // Time and date.
  fields.crc = reader.U32();
  fields.stored_size = reader.U32();
  fields.full_size = reader.U32();
  fields.path_length = reader.U16();
  fields.extra_length = reader.U16();
  return fields;
}

// A 32-bit field that is all ones has its real value in the zip64 extra block, in the given order.
void WidenFromZip64(Bytes extra, std::initializer_list<uint64_t*> values) {
  constexpr uint16_t kZip64Tag = 1;
  for (ByteReader blocks(extra); !blocks.empty();) {
    const uint16_t tag = blocks.U16();
    ByteReader block(blocks.Take(blocks.U16()));
    if (tag != kZip64Tag) continue;
    for (uint64_t* value : values) {
      if (*value == UINT32_MAX) *value = block.U64();
    }
  }
}

ZipMember MakeMember(Bytes path, const EntryFields& fields) {
  ZipMember member{NarrowToUtf8(path), fields.method, (fields.flags & kEncryptedFlag) != 0,
                   fields.crc};
  std::replace(member.path.begin(), member.path.end(), '\\', '/');
  return member;
}

struct LocalHeader {
  EntryFields fields;
  uint64_t path_offset = 0;
  uint64_t data_offset = 0;
};

std::optional<LocalHeader> ReadLocalHeader(const ByteSource& archive, uint64_t offset) {
  const std::vector<uint8_t> bytes = archive.Read(offset, kLocalHeaderSize);
  ByteReader reader(bytes);
  if (reader.U32() != kLocalHeaderMagic) return std::nullopt;
  reader.Skip(2);  // Version needed.
  const EntryFields fields = ReadEntryFields(reader);
  if (!reader.ok()) return std::nullopt;
  const uint64_t path_offset = offset + kLocalHeaderSize;
  return LocalHeader{fields, path_offset, path_offset + fields.path_length + fields.extra_length};
}

std::optional<std::vector<uint8_t>> ReadDirectoryBytes(const ByteSource& archive) {
  const uint64_t tail_size = std::min<uint64_t>(archive.size(), kEndSize + UINT16_MAX);
  const uint64_t tail_offset = archive.size() - tail_size;
  const std::vector<uint8_t> tail = archive.Read(tail_offset, tail_size);
  if (tail.size() < kEndSize) return std::nullopt;
  const size_t end = AsText(tail).rfind(kEndMagic, tail.size() - kEndSize);
  if (end == std::string_view::npos) return std::nullopt;

  uint64_t size = LoadOrZero<uint32_t>(tail, end + 12);
  uint64_t offset = LoadOrZero<uint32_t>(tail, end + 16);
  const std::vector<uint8_t> locator =
      archive.Read(tail_offset + end - kZip64LocatorSize, kZip64LocatorSize);
  if (LoadOrZero<uint32_t>(locator, 0) == kZip64LocatorMagic) {
    const std::vector<uint8_t> end64 =
        archive.Read(LoadOrZero<uint64_t>(locator, 8), kZip64EndSize);
    if (LoadOrZero<uint32_t>(end64, 0) != kZip64EndMagic) return std::nullopt;
    size = LoadOrZero<uint64_t>(end64, 40);
    offset = LoadOrZero<uint64_t>(end64, 48);
  }
  if (size > kLargestDirectory || (size == 0 && offset != 0)) return std::nullopt;
  std::vector<uint8_t> directory = archive.Read(offset, size);
  if (directory.size() != size) return std::nullopt;
  return directory;
}

std::optional<std::vector<ZipMember>> ListFromDirectory(const SharedSource& archive) {
  const std::optional<std::vector<uint8_t>> directory = ReadDirectoryBytes(*archive);
  if (!directory) return std::nullopt;

  std::vector<ZipMember> members;
  uint64_t stored_total = 0;
  for (ByteReader reader(*directory); !reader.empty();) {
    if (reader.U32() != kDirectoryEntryMagic) return std::nullopt;
    reader.Skip(4);  // Versions.
    EntryFields fields = ReadEntryFields(reader);
    const uint16_t comment_length = reader.U16();
    reader.Skip(8);  // Disk and attributes.
    uint64_t offset = reader.U32();
    const Bytes path = reader.Take(fields.path_length);
    WidenFromZip64(reader.Take(fields.extra_length),
                   {&fields.full_size, &fields.stored_size, &offset});
    reader.Skip(comment_length);

    const std::optional<LocalHeader> local = ReadLocalHeader(*archive, offset);
    if (!reader.ok() || !local) return std::nullopt;
    members.push_back(MakeMember(path, fields));
    members.back().stored = SliceSource(archive, local->data_offset, fields.stored_size);
    // Entries that share their data would make a small archive expand without limit.
    stored_total += members.back().stored->size();
    if (stored_total > archive->size()) return std::nullopt;
  }
  return members;
}

std::vector<ZipMember> ListByWalking(const SharedSource& archive) {
  std::vector<ZipMember> members;
  uint64_t offset = 0;
  while (std::optional<LocalHeader> local = ReadLocalHeader(*archive, offset)) {
    EntryFields& fields = local->fields;
    WidenFromZip64(archive->Read(local->path_offset + fields.path_length, fields.extra_length),
                   {&fields.full_size, &fields.stored_size});
    ZipMember& member = members.emplace_back(
        MakeMember(archive->Read(local->path_offset, fields.path_length), fields));

    if ((fields.flags & kSizesFollowDataFlag) != 0) {
      // Written as a stream: only the deflate data itself says where it ends.
      member.crc.reset();
      fields.stored_size = UINT64_MAX;
      if (fields.method == kDeflated) {
        Progress unseen;
        const SharedSource rest = SliceSource(archive, local->data_offset, UINT64_MAX);
        fields.stored_size = Inflate(
                                 *rest, DeflateWrapper::kNone, [](Bytes) { return true; }, unseen)
                                 .input_used;
      }
    }
    member.stored = SliceSource(archive, local->data_offset, fields.stored_size);

    offset = local->data_offset + member.stored->size();
    const std::vector<uint8_t> gap =
        archive->Read(offset, kLongestDataDescriptor + kLocalHeaderText.size());
    const size_t next = AsText(gap).find(kLocalHeaderText);
    if (next == std::string_view::npos) break;
    offset += next;
  }
  return members;
}

StreamEnd CopyStored(const ByteSource& stored, const ByteSink& sink, Progress& progress) {
  std::vector<uint8_t> chunk(size_t{128} << 10);
  for (uint64_t offset = 0; offset < stored.size(); offset += chunk.size()) {
    if (!sink(stored.ReadInto(offset, chunk))) return StreamEnd::kStopped;
    progress.Advance(chunk.size());
  }
  return StreamEnd::kComplete;
}

}  // namespace

ZipListing ListZip(const SharedSource& archive) {
  if (std::optional<std::vector<ZipMember>> members = ListFromDirectory(archive)) {
    return {std::move(*members), true};
  }
  return {ListByWalking(archive), false};
}

std::optional<std::string> WhyUnreadable(const ZipMember& member) {
  if (member.encrypted) return "is encrypted";
  if (member.method == kStored || member.method == kDeflated) return std::nullopt;

  constexpr auto kMethodNames = std::to_array<std::pair<uint16_t, std::string_view>>(
      {{9, "Deflate64"}, {12, "bzip2"}, {14, "LZMA"}, {93, "Zstandard"}, {95, "xz"}, {98, "PPMd"}});
  std::string name = fmt::format("method {}", member.method);
  for (const auto& [method, method_name] : kMethodNames) {
    if (method == member.method) name = method_name;
  }
  return fmt::format("is compressed with {}, which Tracelode does not read", name);
}

StreamEnd ExpandZipMember(const ZipMember& member, const ByteSink& sink, Progress& progress) {
  uint32_t crc = 0;
  const ByteSink checked_sink = [&](Bytes bytes) {
    crc = ExtendCrc32(crc, bytes);
    return sink(bytes);
  };
  const StreamEnd end =
      member.method == kStored
          ? CopyStored(*member.stored, checked_sink, progress)
          : Inflate(*member.stored, DeflateWrapper::kNone, checked_sink, progress).end;
  const bool wrong_crc = member.crc && *member.crc != crc;
  return end == StreamEnd::kComplete && wrong_crc ? StreamEnd::kDamaged : end;
}

}  // namespace tracelode
