#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/hash.h"
#include "symbols/names.h"
#include "symbols/pdb/compiland_lines.h"
#include "symbols/pdb/dbi_stream.h"
#include "symbols/pdb/msf_file.h"
#include "symbols/pdb/type_names.h"

namespace tracelode::pdb {

constexpr uint32_t kInfoStream = 1;

std::vector<uint8_t> ReadLineSubsections(const MsfFile& msf, const CompilandEntry& compiland);

// The paths and names that compilands refer to by number. Each is read once.
class PdbTexts {
 public:
  PdbTexts(const MsfFile& msf, std::span<const CompilandEntry> compilands, Names& names);

  StringIndex Path(uint32_t string_offset);
  StringIndex Inlinee(uint32_t id, const CompilandLines& user);

 private:
  uint32_t Resolve(ImportedId imported);

  const MsfFile& msf_;
  std::span<const CompilandEntry> compilands_;
  Names& names_;
  SharedSource strings_;
  FunctionIds ids_;
  HashMap<uint32_t, StringIndex> paths_;
  HashMap<uint32_t, StringIndex> inlinees_;
  HashMap<uint32_t, HashMap<uint32_t, uint32_t>> exports_;  // By the compiland's name.
};

}  // namespace tracelode::pdb
