#include "symbols/files/elf_symbols.h"

#include <utility>
#include <vector>

#include "binary/eh_frame.h"
#include "symbols/demangle.h"
#include "symbols/files/dwarf.h"
#include "symbols/files/symbol_table.h"

namespace tracelode {
namespace {

class ElfSymbols : public SymbolFile {
 public:
  explicit ElfSymbols(const SymbolInput& input)
      : input_(input), elf_(input.source), texts_(CachedSource(input.source)) {
    if (elf_.is_object_file()) throw Error("is an object file, whose code has no addresses yet");
    Facts& facts = mutable_facts();
    facts = {.format = SymbolFormat::kElf,
             .identity = {.debug_id = elf_.DebugId(), .build_id = elf_.build_id()},
             .has_code = elf_.Find(".text") != nullptr,
             .debug_link = elf_.FindDebugLink(),
             .shared_dwarf = elf_.FindSharedDwarfLink()};
    if (HasDwarf() && CanReadDwarf()) {
      facts.detail = SymbolDetail::kLines;
    } else if (elf_.Find(".symtab") != nullptr) {
      facts.detail = SymbolDetail::kFunctions;
    } else {
      facts.detail =
          elf_.Find(".dynsym") != nullptr ? SymbolDetail::kExports : SymbolDetail::kRanges;
    }
  }

  FunctionRanges Ranges() const override { return EhFrameRanges(elf_); }

  void UseSharedDwarf(const SymbolInput& input) override { shared_dwarf_ = input; }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    SymbolTable table = ReadSymbolTable();
    std::string failure;
    if (HasDwarf() && facts().shared_dwarf && !shared_dwarf_.source) {
      failure =
          "keeps part of its DWARF in " + facts().shared_dwarf->path + ", which was not found";
    } else if (HasDwarf()) {
      const auto symbol_at = [&](uint64_t offset) {
        const SymbolTable::Symbol* symbol = table.Find(offset, ranges);
        return symbol == nullptr ? StringIndex() : table.NameOf(*symbol, names);
      };
      failure = NameFromDwarf({elf_, input_, shared_dwarf_, symbol_at}, lookups, names);
    }
    table.Name(lookups, ranges, names);
    if (!failure.empty()) throw Error(failure);
  }

 private:
  bool HasDwarf() const {
    return elf_.Find(".debug_info") != nullptr || elf_.Find(".zdebug_info") != nullptr;
  }

  SymbolTable ReadSymbolTable() const {
    const ElfSection* section = elf_.Find(".symtab");
    if (section == nullptr) section = elf_.Find(".dynsym");
    std::vector<SymbolTable::Symbol> symbols;
    const uint64_t base = elf_.base_address();
    for (const ElfFunction& function :
         section == nullptr ? std::vector<ElfFunction>() : elf_.Functions(*section)) {
      if (function.address < base) continue;
      const bool has_size = function.size > 0;
      symbols.push_back(
          {.start = function.address - base,
           .end = (has_size ? function.address + function.size : function.section_end) - base,
           .has_size = has_size,
           .is_local = function.is_local,
           .name = function.name_offset});
    }
    return {std::move(symbols), [this](uint64_t offset) {
              const std::string name = texts_->ReadText(offset);
              // As in "memcpy@@GLIBC_2.14".
              return Demangle(std::string_view(name).substr(0, name.find('@', 1)));
            }};
  }

  SymbolInput input_;
  SymbolInput shared_dwarf_;
  ElfFile elf_;
  SharedSource texts_;
};

}  // namespace

std::unique_ptr<SymbolFile> OpenElfSymbols(const SymbolInput& input) {
  return std::make_unique<ElfSymbols>(input);
}

}  // namespace tracelode
