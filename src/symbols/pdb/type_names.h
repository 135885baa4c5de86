#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/io/byte_source.h"
#include "symbols/pdb/codeview.h"
#include "symbols/pdb/msf_file.h"

namespace tracelode::pdb {

// Numbered records of types or ids. They are most of a large PDB, so only those asked for are read.
class TypeStream {
 public:
  TypeStream(const MsfFile& msf, uint32_t stream);

  // Of kind 0 if there is none.
  Record Find(uint32_t number, std::vector<uint8_t>& storage);

 private:
  struct Signpost {
    uint32_t number = 0;
    uint32_t offset = 0;
  };

  SharedSource records_;
  uint32_t end_number_ = 0;
  std::vector<Signpost> signposts_;
};

// The names of inlined functions, which a PDB gives as ids.
class FunctionIds {
 public:
  explicit FunctionIds(const MsfFile& msf);

  // With its namespace or class. Empty if the id is not a function's.
  std::string NameOf(uint32_t id);
  // The number of its signature among the types.
  uint32_t TypeOf(uint32_t id);

 private:
  std::string TextOf(uint32_t id);
  std::string ClassName(uint32_t type);

  TypeStream types_;
  TypeStream ids_;
};

}  // namespace tracelode::pdb
