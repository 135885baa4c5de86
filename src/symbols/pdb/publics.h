#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_source.h"
#include "symbols/pdb/dbi_stream.h"
#include "symbols/pdb/msf_file.h"

namespace tracelode::pdb {

// The linker's symbols. They have a start but no size, and are all that a stripped PDB keeps.
class Publics {
 public:
  Publics(const MsfFile& msf, const DbiStream& dbi);

  struct Symbol {
    uint64_t address = 0;  // A SectionOffset::Key().
    std::string decorated_name;
    bool is_folded = false;
  };

  // The last one at or before `address`. Quickest if the addresses rise.
  const Symbol* Preceding(uint64_t address);

 private:
  uint64_t AddressOf(uint32_t record) const;
  // Empty if it is no public symbol.
  std::string NameOf(uint32_t record) const;

  bool is_x86_;
  SharedSource records_;
  std::vector<uint32_t>
      by_address_;  // Offsets of records. Only those that a search meets are read.
  std::optional<Symbol> latest_;
  uint64_t latest_end_ = 0;
};

}  // namespace tracelode::pdb
