#include "symbols/files/symbol_table.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/search.h"

namespace tracelode {

SymbolTable::SymbolTable(std::vector<Symbol> symbols, NameReader read_name)
    : symbols_(std::move(symbols)), read_name_(std::move(read_name)) {
  // Among those with one start, the one that Find() meets is the longest that has a size.
  SortBy(symbols_,
         [](const Symbol& symbol) { return std::tie(symbol.start, symbol.has_size, symbol.end); });

  // A label inside a function would hide the rest of that function.
  Symbol outer;
  size_t kept = 0;
  for (const Symbol& symbol : symbols_) {
    const bool is_inside = symbol.start > outer.start && symbol.start < outer.end;
    if (is_inside && (!symbol.has_size || symbol.end <= outer.end)) continue;
    if (symbol.has_size) outer = symbol;
    symbols_[kept++] = symbol;
  }
  symbols_.resize(kept);
}

const SymbolTable::Symbol* SymbolTable::Find(uint64_t offset, const FunctionRanges& ranges) const {
  const Symbol* symbol = LastAtOrBefore(symbols_, offset, &Symbol::start);
  if (symbol != nullptr && symbol->has_size) return offset < symbol->end ? symbol : nullptr;

  const FunctionRanges::Window window = ranges.SymbolWindow(offset);
  if (window.highest != offset) symbol = LastAtOrBefore(symbols_, window.highest, &Symbol::start);
  const bool fits =
      symbol != nullptr && symbol->start >= window.lowest && window.highest < symbol->end;
  return fits ? symbol : nullptr;
}

StringIndex SymbolTable::NameOf(const Symbol& symbol, Names& names) {
  if (std::exchange(latest_symbol_, &symbol) == &symbol) return latest_name_;

  // Folding identical code can leave thousands of names at one start.
  constexpr size_t kMostAliases = 16;
  const std::span<const Symbol> up_to_symbol(symbols_.data(), &symbol + 1);
  std::optional<std::tuple<bool, size_t, size_t, std::string>> best;
  for (const Symbol& alias : up_to_symbol.last(std::min(up_to_symbol.size(), kMostAliases))) {
    if (alias.start != symbol.start) continue;
    std::string name = read_name_(alias.name);
    const size_t underscores = name.find_first_not_of('_');
    const size_t size = name.size();
    std::tuple candidate(alias.is_local, underscores, size, std::move(name));
    if (!best || candidate < *best) best = std::move(candidate);
  }
  latest_name_ = names.AddText(std::get<std::string>(*best));
  return latest_name_;
}

void SymbolTable::Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) {
  for (Lookup& lookup : lookups) {
    const Symbol* symbol = lookup.place.valid() ? nullptr : Find(lookup.offset, ranges);
    if (symbol == nullptr) continue;
    const StringIndex name = NameOf(*symbol, names);
    lookup.place = name.valid() ? names.Add(name) : names.AddUnnamed(symbol->start);
  }
}

}  // namespace tracelode
