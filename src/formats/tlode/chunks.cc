#include "formats/tlode/chunks.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace tracelode::tlode {
namespace {

constexpr uint32_t kSyncWord = 0x634C54F7;
constexpr uint32_t kLargestChunk = uint32_t{64} << 20;

struct ChunkHeader {
  uint32_t sync = kSyncWord;
  std::array<char, 4> kind{};
  uint32_t reserved = 0;
  uint32_t stored_size = 0;  // Less than `size` if the content is compressed.
  uint32_t size = 0;
  uint32_t stored_crc = 0;
  uint32_t header_crc = 0;

  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof(*this)}; }
  uint32_t ComputeCrc() const { return ExtendCrc32(0, bytes().first(sizeof(*this) - 4)); }
  bool IsSound() const {
    return sync == kSyncWord && reserved == 0 && header_crc == ComputeCrc() &&
           stored_size <= size && size <= kLargestChunk;
  }
};
static_assert(sizeof(ChunkHeader) == 28);

// Returns whether the stored bytes were sound.
bool Expand(const ChunkHeader& header, std::vector<uint8_t>& bytes) {
  constexpr uint64_t kBestDeflateRatio = 1032;
  if (ExtendCrc32(0, bytes) != header.stored_crc) return false;
  if (header.stored_size == header.size) return true;
  if (header.size > header.stored_size * kBestDeflateRatio) return false;
  std::vector<uint8_t> expanded(header.size);
  if (!InflateExactly(bytes, expanded)) return false;
  bytes = std::move(expanded);
  return true;
}

}  // namespace

void WriteFileHeader(Output& out) {
  out.Write(kMagic);
  out.Write({reinterpret_cast<const char*>(&kVersion), sizeof(kVersion)});
}

void WriteChunk(const Chunk& chunk, Output& out, DeflateEffort effort) {
  if (chunk.content.size() > kLargestChunk) {
    throw Error("the trace holds a text of more than 64 MiB, which a .tlode file cannot");
  }
  // Setting zlib up costs as much as compressing kilobytes.
  const bool is_left = effort == DeflateEffort::kLow && chunk.content.size() < 2048;
  const std::vector<uint8_t> deflated = is_left ? chunk.content : Deflate(chunk.content, effort);
  const Bytes stored = deflated.size() < chunk.content.size() ? deflated : chunk.content;
  ChunkHeader header = {.stored_size = static_cast<uint32_t>(stored.size()),
                        .size = static_cast<uint32_t>(chunk.content.size()),
                        .stored_crc = ExtendCrc32(0, stored)};
  chunk.kind.copy(header.kind.data(), header.kind.size());
  header.header_crc = header.ComputeCrc();
  out.Write(AsText(header.bytes()));
  out.Write(AsText(stored));
}

std::optional<Chunk> ChunkReader::Next() {
  while (position_ + sizeof(ChunkHeader) <= file_.size()) {
    const auto header = LoadOrZero<ChunkHeader>(file_.Read(position_, sizeof(ChunkHeader)), 0);
    if (!header.IsSound()) {
      ++damaged_stretches_;
      position_ = FindNextHeader();
      continue;
    }
    Chunk chunk = {{header.kind.begin(), header.kind.end()},
                   file_.Read(position_ + sizeof(ChunkHeader), header.stored_size)};
    if (chunk.content.size() < header.stored_size) break;
    position_ += sizeof(ChunkHeader) + header.stored_size;
    if (Expand(header, chunk.content)) return chunk;
    ++damaged_stretches_;
  }
  return std::nullopt;
}

uint64_t ChunkReader::FindNextHeader() const {
  constexpr size_t kStep = 4096;
  std::array<uint8_t, kStep + sizeof(ChunkHeader)> buffer;
  for (uint64_t start = position_ + 1; start < file_.size(); start += kStep) {
    const Bytes piece = file_.ReadInto(start, buffer);
    for (size_t offset = 0; offset < std::min(kStep, piece.size()); ++offset) {
      if (LoadOrZero<ChunkHeader>(piece, offset).IsSound()) return start + offset;
    }
  }
  return file_.size();
}

}  // namespace tracelode::tlode
