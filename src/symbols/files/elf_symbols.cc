#include "symbols/files/elf_symbols.h"

#include "binary/eh_frame.h"
#include "symbols/files/dwarf.h"
#include "symbols/files/elf_symbol_table.h"

namespace tracelode {
namespace {

class ElfSymbols : public SymbolFile {
 public:
  explicit ElfSymbols(const SymbolInput& input) : input_(input), elf_(input.source) {
    if (elf_.is_object_file()) throw Error("is an object file, whose code has no addresses yet");
    Facts& facts = mutable_facts();
    facts = {.format = SymbolFormat::kElf,
             .identity = {.debug_id = elf_.DebugId(),
                          .build_id = elf_.build_id(),
                          .checksum = elf_.Checksum()},
             .has_code = elf_.Find(".text") != nullptr,
             .debug_link = elf_.FindDebugLink(),
             .shared_dwarf = elf_.FindSharedDwarfLink()};
    if (HasDwarf() && CanReadDwarf()) {
      facts.detail = SymbolDetail::kLines;
    } else if (HasWholeSymbolTable(elf_)) {
      facts.detail = SymbolDetail::kFunctions;
    } else {
      facts.detail =
          elf_.Find(".dynsym") != nullptr ? SymbolDetail::kExports : SymbolDetail::kRanges;
    }
  }

  FunctionRanges Ranges() const override { return EhFrameRanges(elf_); }

  void UseSharedDwarf(const SymbolInput& input) override { shared_dwarf_ = input; }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    ElfSymbolTable table(elf_, lookups, ranges, names);
    std::string failure;
    if (HasDwarf() && facts().shared_dwarf && !shared_dwarf_.source) {
      failure =
          "keeps part of its DWARF in " + facts().shared_dwarf->path + ", which was not found";
    } else if (HasDwarf()) {
      failure = NameFromDwarf(
          {elf_, input_, shared_dwarf_, [&](uint64_t offset) { return table.NameAt(offset); },
           [&](uint64_t offset) { return table.IsFoldedAt(offset); }},
          lookups, names);
    }
    table.NameLookups();
    if (!failure.empty()) throw Error(failure);
  }

 private:
  bool HasDwarf() const {
    return elf_.Find(".debug_info") != nullptr || elf_.Find(".zdebug_info") != nullptr;
  }

  SymbolInput input_;
  SymbolInput shared_dwarf_;
  ElfFile elf_;
};

}  // namespace

std::unique_ptr<SymbolFile> OpenElfSymbols(const SymbolInput& input) {
  return std::make_unique<ElfSymbols>(input);
}

}  // namespace tracelode
