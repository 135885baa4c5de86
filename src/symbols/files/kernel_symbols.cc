#include "symbols/files/kernel_symbols.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/io/line_reader.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "symbols/demangle.h"
#include "symbols/files/symbol_table.h"

namespace tracelode {
namespace {

class KernelSymbols : public SymbolFile {
 public:
  explicit KernelSymbols(KernelList list) : list_(std::move(list)) {
    mutable_facts() = {.format = SymbolFormat::kKernelList,
                       .detail = SymbolDetail::kFunctions,
                       .identity = {.build_id = list_.build_id}};
  }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    Listing listing = ReadListing();
    if (listing.base == 0) {
      throw Error("hides its addresses from this user; run as root, or name a vmlinux file");
    }
    std::erase_if(listing.functions,
                  [&](const auto& symbol) { return symbol.start < listing.base; });
    std::sort(listing.ends.begin(), listing.ends.end());
    for (SymbolTable::Symbol& symbol : listing.functions) {
      const auto end = std::upper_bound(listing.ends.begin(), listing.ends.end(), symbol.start);
      symbol.end = end == listing.ends.end() ? UINT64_MAX : *end - listing.base;
      symbol.start -= listing.base;
    }
    SymbolTable(std::move(listing.functions), [&](uint64_t offset) {
      const std::string line = list_.list->ReadText(offset);
      return Demangle(std::string_view(line).substr(0, line.find('\t')));
    }).Name(lookups, ranges, names);
  }

 private:
  struct Listing {
    uint64_t base = 0;
    std::vector<SymbolTable::Symbol> functions;
    std::vector<uint64_t> ends;  // Of code: data, and the code of other modules.
  };

  Listing ReadListing() const {
    const std::string own_tag = list_.module.empty() ? "" : "[" + list_.module + "]";
    Listing listing = {.base = list_.module_base};
    LineReader lines(*list_.list);
    while (std::optional<std::string_view> line = lines.Next()) {
      const uint64_t address = ParseHex(TakeUntil(*line, ' ')).value_or(0);
      const std::string_view type = TakeUntil(*line, ' ');
      const std::string_view name = TakeUntil(*line, '\t');
      if (list_.module.empty() && name == "_text") listing.base = address;
      const bool is_code = type == "t" || type == "T" || type == "w" || type == "W";
      if (is_code && *line == own_tag && name != "_etext" && name != "_einittext") {
        listing.functions.push_back({.start = address, .name = lines.OffsetOf(name)});
      } else {
        listing.ends.push_back(address);
      }
    }
    return listing;
  }

  KernelList list_;
};

}  // namespace

std::vector<KernelModule> ParseKernelModules(std::string_view lines) {
  std::vector<KernelModule> modules;
  while (!lines.empty()) {
    std::string_view line = TakeUntil(lines, '\n');
    const std::string_view name = TakeUntil(line, ' ');
    const uint64_t size = ParseDecimal(TakeUntil(line, ' ')).value_or(0);
    for (int skipped = 0; skipped < 3; ++skipped) TakeUntil(line, ' ');  // Uses, users and state.
    TakePrefix(line, "0x");
    const uint64_t base = ParseHex(TakeUntil(line, ' ')).value_or(0);
    if (base != 0) modules.push_back({std::string(name), AddressRange::OfSize(base, size)});
  }
  return modules;
}

std::unique_ptr<SymbolFile> OpenKernelSymbols(KernelList list) {
  return std::make_unique<KernelSymbols>(std::move(list));
}

}  // namespace tracelode
