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
  };
  using NameReader = std::function<std::string(uint64_t name)>;

  SymbolTable(std::vector<Symbol> symbols, NameReader read_name);

  // The function that holds `offset`. Of several names at its start, any.
  const Symbol* Find(uint64_t offset, const FunctionRanges& ranges) const;
  // The best of the names at the symbol's start, such as malloc and not __libc_malloc.
  StringIndex NameOf(const Symbol& symbol, Names& names);

  // As SymbolFile::Name().
  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names);

 private:
  std::vector<Symbol> symbols_;  // By start.
  NameReader read_name_;
  const Symbol* latest_symbol_ = nullptr;
  StringIndex latest_name_;
};

}  // namespace tracelode
