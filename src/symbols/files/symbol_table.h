#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "binary/function_ranges.h"
#include "symbols/names.h"

namespace tracelode {

// Functions that have a name and a start, but no lines.
class SymbolTable {
 public:
  struct Symbol {
    uint64_t start = 0;
    uint64_t end = 0;  // Without a size: the furthest that it could reach.
    bool has_size = false;
    bool is_local = false;
    uint64_t name = 0;  // For the NameReader. Most names are never needed.
    uint32_t file = 0;  // For the FileReader.
    bool is_weak = false;
  };
  using NameReader = std::function<std::string(uint64_t name)>;
  // The source file that tells a local symbol from others of its name.
  using FileReader = std::function<std::string(const Symbol& symbol)>;

  SymbolTable(std::vector<Symbol> symbols, NameReader read_name, FileReader read_file = {});

  // Linkers fold all tiny functions with the same code into one. If that is exported, and most
  // functions are not, its name is most likely not the one that was called.
  static void DropTinyExports(std::vector<Symbol>& exports, const FunctionRanges& ranges);

  // The function that holds `offset`. Of several names at its start, any.
  const Symbol* Find(uint64_t offset, const FunctionRanges& ranges) const;
  // The best of the names at the symbol's start, such as malloc and not __libc_malloc.
  FunctionName NameOf(const Symbol& symbol, Names& names);
  bool IsFolded(const Symbol& symbol, Names& names);

  // As SymbolFile::Name().
  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names);

 private:
  std::vector<Symbol> symbols_;  // By start.
  NameReader read_name_;
  FileReader read_file_;
  const Symbol* latest_symbol_ = nullptr;
  FunctionName latest_name_;
};

}  // namespace tracelode
