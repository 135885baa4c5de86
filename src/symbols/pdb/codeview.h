#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_reader.h"
#include "base/io/byte_source.h"

// The framing that a PDB's symbols and types share.
namespace tracelode::pdb {

struct Record {
  uint16_t kind = 0;
  Bytes body;
};

// A record's size counts its kind, but not the two bytes of the size itself.
inline Record TakeRecord(ByteReader& reader) {
  const Bytes content = reader.Take(reader.U16());
  return {LoadOrZero<uint16_t>(content, 0), SliceOf(content, 2)};
}

// The result points into `storage`.
inline Record ReadRecord(const ByteSource& stream, uint64_t offset, std::vector<uint8_t>& storage) {
  storage.resize(2);
  storage.resize(2 + LoadOrZero<uint16_t>(stream.ReadInto(offset, storage), 0));
  ByteReader reader(stream.ReadInto(offset, storage));
  return TakeRecord(reader);
}

// Calls `visit` with the kind and content of each subsection of a compiland's line information.
template <typename Visit>
void ForEachSubsection(Bytes subsections, const Visit& visit) {
  for (ByteReader reader(subsections); !reader.empty();) {
    const uint32_t kind = reader.U32();
    const Bytes content = reader.Take(reader.U32());
    visit(kind, content);
    reader.Skip(-content.size() % 4);
  }
}

enum Subsection : uint32_t {
  kLinesSubsection = 0xF2,
  kFilesSubsection = 0xF4,
  kInlineeLinesSubsection = 0xF6,
  kImportsSubsection = 0xF7,
  kExportsSubsection = 0xF8,
};

}  // namespace tracelode::pdb
