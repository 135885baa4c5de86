#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "base/io/byte_reader.h"

namespace tracelode::perfetto {

// Each thread of a producer writes packets into chunks of shared memory. A packet can span chunks,
// and then the sizes of its parts are patched in later. This makes whole packets of them again.
class ChunkAssembler {
 public:
  static constexpr size_t kChunkHeaderSize = 8;
  using PacketSink = std::function<void(uint16_t writer, Bytes packet)>;

  explicit ChunkAssembler(PacketSink sink) : sink_(std::move(sink)) {}

  // Chunks begin with their header. Packets are passed on by Flush().
  void AddComplete(std::vector<uint8_t> chunk);
  void Patch(uint16_t writer, uint32_t chunk_id, uint64_t offset, Bytes bytes);
  void EndPatching(uint16_t writer, uint32_t chunk_id);
  void Flush();

  // Whether a chunk that is still being written has packets that Peek() would pass on.
  bool HasNews(Bytes header) const;
  void Peek(Bytes chunk);

  // Gives up waiting for missing chunks and patches.
  void Finish();
  uint64_t losses() const { return losses_; }

 private:
  struct Writer {
    uint32_t next_chunk = 0;
    size_t fragments_taken = 0;  // Of that chunk.
    std::vector<uint8_t> partial;
    bool has_partial = false;
    std::map<uint32_t, std::vector<uint8_t>> complete;
  };

  void Flush(Writer& writer, size_t most_waiting);
  void TakeFragments(Bytes chunk, size_t count, Writer& writer);
  std::vector<uint8_t>* FindChunk(uint16_t writer, uint32_t chunk_id);

  PacketSink sink_;
  std::map<uint16_t, Writer> writers_;
  uint64_t losses_ = 0;
};

}  // namespace tracelode::perfetto
