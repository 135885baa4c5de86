#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "binary/pe_file.h"
#include "symbols/pdb/dbi_stream.h"
#include "symbols/pdb/msf_file.h"

namespace tracelode::pdb {

// Turns offsets in a loaded module into the addresses that its PDB uses.
class AddressMap {
 public:
  // Throws an Error with a clause if the PDB does not say where its sections are.
  AddressMap(const MsfFile& msf, const DbiStream& dbi, uint64_t image_size);

  // Whether a tool moved the code about after it was linked.
  bool is_rearranged() const { return omap_->size() > 0; }

  std::optional<SectionOffset> Locate(uint64_t offset);

 private:
  struct Move {
    uint32_t from = 0;
    uint32_t to = 0;  // 0 for code that the tool added.
  };

  std::vector<PeSection> sections_;
  SharedSource omap_;
  std::vector<Move> moves_;  // Read from omap_ when first needed.
};

}  // namespace tracelode::pdb
