#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "base/io/byte_reader.h"
#include "symbols/pdb/inline_site.h"

namespace tracelode::pdb {

// An id that another compiland defines.
struct ImportedId {
  uint32_t compiland_name = 0;  // An offset in the PDB's strings.
  uint32_t id = 0;
};

// One compiland's line information. It points into the bytes that it was made from.
class CompilandLines {
 public:
  explicit CompilandLines(Bytes subsections);

  // The line in the procedure itself, also for inlined code. `address` is a SectionOffset::Key().
  FileLine At(uint64_t address);
  // Where an inlined function is defined.
  FileLine DefinitionOf(uint32_t inlinee) const;
  // An offset in the PDB's strings, or 0.
  uint32_t NameOfFile(uint32_t file) const { return LoadOrZero<uint32_t>(files_, file); }
  // Of the file's content, as "ALGORITHM:HEX". Empty if the compiler took none.
  std::string ChecksumOfFile(uint32_t file) const;

  // Link-time code generation inlines across compilands, and then marks ids with the top bit.
  static bool IsImported(uint32_t id) { return id >> 31 != 0; }
  ImportedId Import(uint32_t id) const;

 private:
  struct Block {
    uint64_t begin = 0;
    uint64_t end = 0;
    Bytes files;
  };
  struct Row {
    uint64_t address = 0;
    FileLine source;
  };

  void AddDefinitions(ByteReader table);
  void Decode(const Block& block);

  std::vector<Block> blocks_;
  Bytes files_;
  Bytes imports_;
  HashMap<uint32_t, FileLine> definitions_;
  const Block* decoded_ = nullptr;
  std::vector<Row> rows_;  // Of that block.
};

}  // namespace tracelode::pdb
