#include "symbols/files/pe_symbols.h"

#include <utility>
#include <vector>

#include "binary/code_end.h"
#include "binary/pe_file.h"
#include "symbols/demangle.h"
#include "symbols/files/symbol_table.h"

namespace tracelode {
namespace {

class PeSymbols : public SymbolFile {
 public:
  explicit PeSymbols(SharedSource source)
      : pe_(CachedSource(std::move(source))), exports_(pe_.Exports()) {
    PdbReference pdb = pe_.Pdb();
    mutable_facts() = {.format = SymbolFormat::kPe,
                       .detail = exports_.empty() ? SymbolDetail::kRanges : SymbolDetail::kExports,
                       .identity = {.debug_file = std::move(pdb.path),
                                    .debug_id = std::move(pdb.debug_id),
                                    .image_size = pe_.image_size(),
                                    .link_time = pe_.link_time(),
                                    .checksum = pe_.checksum()},
                       .has_code = true};
  }

  FunctionRanges Ranges() const override { return pe_.UnwindRanges(); }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    std::vector<SymbolTable::Symbol> symbols;
    for (const PeExport& exported : exports_) {
      symbols.push_back({.start = exported.address,
                         .end = exported.address + ReachOf(exported.address, ranges),
                         .name = exported.name_address});
    }
    SymbolTable::DropTinyExports(symbols, ranges);
    SymbolTable(std::move(symbols), [&](uint64_t name_address) {
      return ExportName(pe_.ReadText(static_cast<uint32_t>(name_address)));
    }).Name(lookups, ranges, names);
  }

 private:
  // Most functions are not exported, so the nearest export is usually the wrong name.
  uint64_t ReachOf(uint32_t address, const FunctionRanges& ranges) const {
    constexpr size_t kLongestGuess = 4096;
    if (const FunctionRange* range = ranges.Containing(address)) return range->end - address;
    return LikelyFunctionSize(pe_.machine(), address, pe_.Read(address, kLongestGuess));
  }

  std::string ExportName(const std::string& symbol) const {
    // The linker has already taken the underscore off a name that has no argument size.
    const bool is_decorated =
        pe_.machine() == PeMachine::kX86 && symbol.find('@') != std::string::npos;
    return Undecorate(symbol, is_decorated);
  }

  PeFile pe_;
  std::vector<PeExport> exports_;
};

}  // namespace

std::unique_ptr<SymbolFile> OpenPeSymbols(SharedSource source) {
  return std::make_unique<PeSymbols>(std::move(source));
}

}  // namespace tracelode
