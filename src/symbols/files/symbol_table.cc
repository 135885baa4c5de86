#include "symbols/files/symbol_table.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/containers/search.h"

namespace tracelode {

SymbolTable::SymbolTable(std::vector<Symbol> symbols, NameReader read_name, FileReader read_file)
    : symbols_(std::move(symbols)),
      read_name_(std::move(read_name)),
      read_file_(std::move(read_file)) {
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

void SymbolTable::DropTinyExports(std::vector<Symbol>& exports, const FunctionRanges& ranges) {
  constexpr uint64_t kTinyBytes = 16;
  constexpr size_t kFunctionsForOneExport = 10;
  if (exports.size() * kFunctionsForOneExport > ranges.size()) return;
  std::erase_if(exports,
                [](const Symbol& symbol) { return symbol.end - symbol.start <= kTinyBytes; });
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

FunctionName SymbolTable::NameOf(const Symbol& symbol, Names& names) {
  if (std::exchange(latest_symbol_, &symbol) == &symbol) return latest_name_;

  // Folding identical code can leave thousands of names at one start.
  constexpr size_t kMostAliases = 16;
  struct Alias {
    const Symbol* symbol = nullptr;
    std::string name;

    auto Rank() const {
      return std::tuple(symbol->is_local, name.find_first_not_of('_'), name.size(),
                        std::string_view(name));
    }
  };
  const std::span<const Symbol> up_to_symbol(symbols_.data(), &symbol + 1);
  std::vector<Alias> aliases;
  for (const Symbol& alias : up_to_symbol.last(std::min(up_to_symbol.size(), kMostAliases))) {
    if (alias.start == symbol.start) aliases.push_back({&alias, read_name_(alias.name)});
  }
  SortBy(aliases, &Alias::Rank);
  const Alias& best = aliases.front();
  latest_name_ = {names.AddText(best.name),
                  read_file_ ? names.AddText(read_file_(*best.symbol)) : StringIndex()};

  // C libraries make their aliases weak, but C++ does the same with inline functions.
  std::erase_if(aliases, [&](const Alias& alias) {
    return alias.symbol->end != symbol.end ||
           (alias.symbol->is_weak && alias.name.find('(') == std::string::npos);
  });
  latest_name_.is_folded = std::any_of(aliases.begin(), aliases.end(), [&](const Alias& alias) {
    return AreOfTwoFunctions(aliases.front().name, alias.name);
  });
  return latest_name_;
}

bool SymbolTable::IsFolded(const Symbol& symbol, Names& names) {
  const bool has_alias = &symbol != symbols_.data() && (&symbol - 1)->start == symbol.start;
  return has_alias && NameOf(symbol, names).is_folded;
}

void SymbolTable::Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) {
  for (Lookup& lookup : lookups) {
    const Symbol* symbol = lookup.place.valid() ? nullptr : Find(lookup.offset, ranges);
    if (symbol == nullptr) continue;
    const FunctionName name = NameOf(*symbol, names);
    lookup.place = name.valid() ? names.Add(name) : names.AddUnnamed(symbol->start);
  }
}

}  // namespace tracelode
