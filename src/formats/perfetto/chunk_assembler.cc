#include "formats/perfetto/chunk_assembler.h"

#include <algorithm>
#include <utility>

namespace tracelode::perfetto {
namespace {

struct ChunkHeader {
  uint32_t id = 0;
  uint16_t writer = 0;
  uint16_t count_and_flags = 0;

  size_t count() const { return count_and_flags & 0x3FF; }
  bool continues_previous() const { return (count_and_flags & 1 << 10) != 0; }
  bool continues_in_next() const { return (count_and_flags & 1 << 11) != 0; }
  bool needs_patches() const { return (count_and_flags & 1 << 12) != 0; }
};
static_assert(sizeof(ChunkHeader) == ChunkAssembler::kChunkHeaderSize);

}  // namespace

void ChunkAssembler::AddComplete(std::vector<uint8_t> chunk) {
  const auto header = LoadOrZero<ChunkHeader>(chunk, 0);
  if (header.writer == 0) return;
  Writer& writer = writers_[header.writer];
  if (header.id < writer.next_chunk) {
    if (header.id != 0) return;
    writer = {};  // Another thread has got the writer's number.
  }
  writer.complete[header.id] = std::move(chunk);
}

void ChunkAssembler::Patch(uint16_t writer, uint32_t chunk_id, uint64_t offset, Bytes bytes) {
  std::vector<uint8_t>* chunk = FindChunk(writer, chunk_id);
  if (chunk == nullptr) return;
  const size_t room = SliceOf(SliceOf(*chunk, kChunkHeaderSize), offset).size();
  if (bytes.size() <= room) std::copy(bytes.begin(), bytes.end(), chunk->end() - room);
}

void ChunkAssembler::EndPatching(uint16_t writer, uint32_t chunk_id) {
  constexpr uint8_t kNeedsPatches = 1 << 4;  // In the header's last byte.
  if (std::vector<uint8_t>* chunk = FindChunk(writer, chunk_id)) {
    (*chunk)[kChunkHeaderSize - 1] &= static_cast<uint8_t>(~kNeedsPatches);
  }
}

void ChunkAssembler::Flush() {
  constexpr size_t kMostWaiting = 256;
  for (auto& [id, writer] : writers_) Flush(writer, kMostWaiting);
}

void ChunkAssembler::Finish() {
  for (auto& [id, writer] : writers_) Flush(writer, 0);
}

bool ChunkAssembler::HasNews(Bytes header) const {
  const auto chunk = LoadOrZero<ChunkHeader>(header, 0);
  const auto known = writers_.find(chunk.writer);
  if (known == writers_.end()) return chunk.writer != 0 && chunk.id == 0;
  return chunk.id == known->second.next_chunk && chunk.count() > known->second.fragments_taken + 1;
}

// The count includes the packet that is being written, or else an empty one to come.
void ChunkAssembler::Peek(Bytes chunk) {
  const auto header = LoadOrZero<ChunkHeader>(chunk, 0);
  if (HasNews(chunk) && header.count() > 0) {
    TakeFragments(chunk, header.count() - 1, writers_[header.writer]);
  }
}

void ChunkAssembler::Flush(Writer& writer, size_t most_waiting) {
  while (!writer.complete.empty()) {
    const Bytes chunk = writer.complete.begin()->second;
    const auto header = LoadOrZero<ChunkHeader>(chunk, 0);
    const bool may_wait = writer.complete.size() <= most_waiting;
    if (header.id != writer.next_chunk) {
      if (may_wait) return;
      ++losses_;
      writer.has_partial = false;
      writer.fragments_taken = 0;
    }
    const bool lacks_end = header.needs_patches() && header.count() > 0;
    TakeFragments(chunk, header.count() - (lacks_end ? 1 : 0), writer);
    if (lacks_end && may_wait) return;
    if (lacks_end) {
      ++losses_;
      writer.has_partial = false;
    }
    writer.next_chunk = header.id + 1;
    writer.fragments_taken = 0;
    writer.complete.erase(writer.complete.begin());
  }
}

void ChunkAssembler::TakeFragments(Bytes chunk, size_t count, Writer& writer) {
  constexpr size_t kLargestPacket = size_t{64} << 20;
  const auto header = LoadOrZero<ChunkHeader>(chunk, 0);
  ByteReader reader(SliceOf(chunk, kChunkHeaderSize));
  for (size_t number = 0; number < count; ++number) {
    const Bytes fragment = reader.Take(reader.Varint());
    if (number < writer.fragments_taken) continue;
    // A writer that runs out of memory gives its packet an impossible size.
    if (!reader.ok() || writer.partial.size() > kLargestPacket) {
      ++losses_;
      writer.partial.clear();
      writer.has_partial = false;
      break;
    }
    const bool is_start = number > 0 || !header.continues_previous();
    const bool is_end = number + 1 < header.count() || !header.continues_in_next();
    if (is_start) writer.partial.clear();
    if (is_start && is_end) {
      if (!fragment.empty()) sink_(header.writer, fragment);
    } else if (is_start || writer.has_partial) {
      writer.partial.insert(writer.partial.end(), fragment.begin(), fragment.end());
      if (is_end) sink_(header.writer, writer.partial);
    }
    writer.has_partial = !is_end && (is_start || writer.has_partial);
  }
  writer.fragments_taken = std::max(writer.fragments_taken, count);
}

std::vector<uint8_t>* ChunkAssembler::FindChunk(uint16_t writer, uint32_t chunk_id) {
  const auto known = writers_.find(writer);
  if (known == writers_.end()) return nullptr;
  const auto chunk = known->second.complete.find(chunk_id);
  return chunk == known->second.complete.end() ? nullptr : &chunk->second;
}

}  // namespace tracelode::perfetto
