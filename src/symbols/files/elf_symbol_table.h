#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "binary/elf_file.h"
#include "symbols/files/symbol_table.h"

namespace tracelode {

// Whether it has all functions' symbols, and not only the exports.
bool HasWholeSymbolTable(const ElfFile& elf);

// An ELF file's functions, from .symtab, or else from .dynsym and .gnu_debugdata.
class ElfSymbolTable {
 public:
  // The arguments must outlive it. Throws an Error with a clause.
  ElfSymbolTable(const ElfFile& elf, std::span<Lookup> lookups, const FunctionRanges& ranges,
                 Names& names);
  ElfSymbolTable(const ElfSymbolTable&) = delete;
  ElfSymbolTable& operator=(const ElfSymbolTable&) = delete;

  FunctionName NameAt(uint64_t offset);
  bool IsFoldedAt(uint64_t offset);
  // As SymbolFile::Name(). It names the stubs of the procedure linkage table too.
  void NameLookups();

 private:
  std::vector<SymbolTable::Symbol> ReadSymbols();
  void AddSymbols(const std::vector<ElfFunction>& functions, uint64_t name_flag,
                  std::vector<SymbolTable::Symbol>& symbols) const;
  std::string RawName(uint64_t name) const;
  std::string ReadName(uint64_t name) const;
  std::string ReadFile(const SymbolTable::Symbol& symbol);
  bool IsHitWithoutFile(const std::string& name);
  void NamePltStubs(const ElfSection& section);

  const ElfFile& elf_;
  std::span<Lookup> lookups_;
  const FunctionRanges& ranges_;
  Names& names_;
  SharedSource texts_;
  SharedSource packed_texts_;  // Of .gnu_debugdata.
  std::vector<uint64_t> file_offsets_;
  std::vector<std::string> files_;
  std::optional<HashSet<std::string>> hit_without_file_;
  SymbolTable table_;
};

}  // namespace tracelode
