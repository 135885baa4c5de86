#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_source.h"

namespace tracelode::pdb {

// A PDB's container: numbered streams, each scattered over the file in pages.
class MsfFile {
 public:
  static bool StartsLike(Bytes head);

  // Throws an Error with a clause, as in "is cut short".
  explicit MsfFile(SharedSource file);

  // Empty if there is no such stream.
  SharedSource Stream(uint32_t number) const;

 private:
  SharedSource Gather(Bytes page_numbers, uint64_t size) const;
  uint64_t PagesFor(uint64_t size) const { return (size + page_size_ - 1) / page_size_; }

  struct StreamEntry {
    uint32_t size = 0;
    uint64_t pages_offset = 0;  // In the directory.
  };

  SharedSource file_;
  uint32_t page_size_ = 0;
  SharedSource directory_;
  std::vector<StreamEntry> streams_;
};

}  // namespace tracelode::pdb
