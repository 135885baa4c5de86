#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive/inflate.h"
#include "base/io/byte_source.h"
#include "base/io/output.h"

// The container of a .tlode file: a header, then checksummed chunks. docs/internals/tlode.md
// specifies it.
namespace tracelode::tlode {

constexpr std::string_view kMagic = "\x89TLODE\r\n";
constexpr uint32_t kVersion = 1;
constexpr size_t kFileHeaderSize = kMagic.size() + sizeof(kVersion);
constexpr std::string_view kEndKind = "DONE";

struct Chunk {
  std::string kind;  // Four characters.
  std::vector<uint8_t> content;
};

void WriteFileHeader(Output& out);
void WriteChunk(const Chunk& chunk, Output& out, DeflateEffort effort = DeflateEffort::kUsual);

// Yields the sound chunks of a file, and finds its way past the others.
class ChunkReader {
 public:
  explicit ChunkReader(const ByteSource& file) : file_(file) {}

  std::optional<Chunk> Next();

  uint64_t position() const { return position_; }
  uint64_t damaged_stretches() const { return damaged_stretches_; }

 private:
  uint64_t FindNextHeader() const;

  const ByteSource& file_;
  uint64_t position_ = kFileHeaderSize;
  uint64_t damaged_stretches_ = 0;
};

}  // namespace tracelode::tlode
