#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/containers/hash.h"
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

  StringIndex Path(uint32_t file, const CompilandLines& user);
  FunctionName Inlinee(uint32_t id, const CompilandLines& user, SourceLine start);
  // Overloads have one name, and differ in `type`. A function's inlined copies may start on another
  // line than it does, so the first `start` that is given stands for all.
  StringIndex Definition(StringIndex name, uint32_t type, SourceLine start);
  uint32_t TypeOfId(uint32_t id) { return ids_.TypeOf(id); }

 private:
  uint32_t Resolve(ImportedId imported);
  StringIndex KeyOfFile(StringIndex path);

  const MsfFile& msf_;
  std::span<const CompilandEntry> compilands_;
  Names& names_;
  SharedSource strings_;
  FunctionIds ids_;
  HashMap<uint32_t, StringIndex> paths_;
  HashMap<uint32_t, std::pair<StringIndex, uint32_t>> inlinees_;  // Their names and types.
  HashMap<StringIndex, StringIndex> file_keys_;
  HashMap<std::tuple<StringIndex, uint32_t, StringIndex>, StringIndex> definitions_;
  HashMap<uint32_t, HashMap<uint32_t, uint32_t>> exports_;  // By the compiland's name.
};

}  // namespace tracelode::pdb
