#include "symbols/files/elf_symbol_table.h"

#include <fmt/core.h>

#include "base/archive/xz.h"
#include "base/error.h"
#include "base/io/inputs.h"
#include "binary/plt_stubs.h"
#include "symbols/demangle.h"

namespace tracelode {
namespace {

// Marks the offset of a name in .gnu_debugdata.
constexpr uint64_t kIsPackedName = uint64_t{1} << 63;

// Fedora's MiniDebugInfo: an ELF file with the symbols that .dynsym lacks.
const ElfSection* PackedSymbolsOf(const ElfFile& elf) {
  return elf.Find(".gnu_debugdata");
}

SharedSource ExpandSymbols(std::vector<uint8_t> packed) {
  uint64_t budget = uint64_t{1} << 30;
  Spool spool;
  Progress unseen;
  if (ExpandXz(*MemorySource(std::move(packed)), SpoolWithin(budget, spool), unseen) !=
      StreamEnd::kComplete)
    throw Error("has xz data that is damaged or too large");
  return spool.Finish();
}

}  // namespace

bool HasWholeSymbolTable(const ElfFile& elf) {
  return elf.Find(".symtab") != nullptr || PackedSymbolsOf(elf) != nullptr;
}

ElfSymbolTable::ElfSymbolTable(const ElfFile& elf, std::span<Lookup> lookups,
                               const FunctionRanges& ranges, Names& names)
    : elf_(elf),
      lookups_(lookups),
      ranges_(ranges),
      names_(names),
      texts_(CachedSource(elf.shared_source())),
      table_(
          ReadSymbols(), [this](uint64_t name) { return ReadName(name); },
          [this](const SymbolTable::Symbol& symbol) { return ReadFile(symbol); }) {}

FunctionName ElfSymbolTable::NameAt(uint64_t offset) {
  const SymbolTable::Symbol* symbol = table_.Find(offset, ranges_);
  return symbol == nullptr ? FunctionName() : table_.NameOf(*symbol, names_);
}

bool ElfSymbolTable::IsFoldedAt(uint64_t offset) {
  const SymbolTable::Symbol* symbol = table_.Find(offset, ranges_);
  return symbol != nullptr && table_.IsFolded(*symbol, names_);
}

void ElfSymbolTable::NameLookups() {
  for (const ElfSection& section : elf_.sections()) {
    if (HoldsPltStubs(section)) NamePltStubs(section);
  }
  table_.Name(lookups_, ranges_, names_);
}

std::vector<SymbolTable::Symbol> ElfSymbolTable::ReadSymbols() {
  std::vector<SymbolTable::Symbol> symbols;
  if (const ElfSection* whole = elf_.Find(".symtab")) {
    AddSymbols(elf_.Functions(*whole, &file_offsets_), 0, symbols);
    return symbols;
  }
  if (const ElfSection* exports = elf_.Find(".dynsym"))
    AddSymbols(elf_.Functions(*exports), 0, symbols);
  if (const ElfSection* packed = PackedSymbolsOf(elf_)) {
    packed_texts_ = ExpandSymbols(elf_.Read(*packed));
    const ElfFile inner(packed_texts_);
    if (const ElfSection* rest = inner.Find(".symtab"))
      AddSymbols(inner.Functions(*rest), kIsPackedName, symbols);
  } else {
    SymbolTable::DropTinyExports(symbols, ranges_);
  }
  return symbols;
}

void ElfSymbolTable::AddSymbols(const std::vector<ElfFunction>& functions, uint64_t name_flag,
                                std::vector<SymbolTable::Symbol>& symbols) const {
  const uint64_t base = elf_.base_address();
  for (const ElfFunction& function : functions) {
    if (function.address < base) continue;
    const bool has_size = function.size > 0;
    symbols.push_back(
        {.start = function.address - base,
         .end = (has_size ? function.address + function.size : function.section_end) - base,
         .has_size = has_size,
         .is_local = function.is_local,
         .name = (function.name_offset & ~kIsPackedName) | name_flag,
         .file = function.file,
         .is_weak = function.is_weak});
  }
}

std::string ElfSymbolTable::RawName(uint64_t name) const {
  const bool is_packed = (name & kIsPackedName) != 0 && packed_texts_;
  return (is_packed ? packed_texts_ : texts_)->ReadText(name & ~kIsPackedName);
}

std::string ElfSymbolTable::ReadName(uint64_t name) const {
  const std::string text = RawName(name);
  // As in "memcpy@@GLIBC_2.14".
  return Demangle(std::string_view(text).substr(0, text.find('@', 1)));
}

std::string ElfSymbolTable::ReadFile(const SymbolTable::Symbol& symbol) {
  if (symbol.file == 0) return "";
  // A part or copy of a global function, such as f.cold, is local too.
  const std::string name = RawName(symbol.name);
  if (const size_t dot = name.find('.');
      dot != std::string::npos && IsHitWithoutFile(name.substr(0, dot)))
    return "";
  if (files_.empty()) {
    // The table has no folders, so files of one name get numbers.
    HashMap<std::string, size_t> counts;
    for (const uint64_t offset : file_offsets_) {
      std::string& file = files_.emplace_back(texts_->ReadText(offset));
      if (const size_t count = ++counts[file]; count > 1) file += fmt::format(" {}", count);
    }
  }
  return files_[symbol.file - 1];
}

bool ElfSymbolTable::IsHitWithoutFile(const std::string& name) {
  if (!hit_without_file_) {
    hit_without_file_.emplace();
    const SymbolTable::Symbol* previous = nullptr;
    for (const Lookup& lookup : lookups_) {
      const SymbolTable::Symbol* symbol = table_.Find(lookup.offset, ranges_);
      if (symbol != std::exchange(previous, symbol) && symbol != nullptr && symbol->file == 0)
        hit_without_file_->insert(RawName(symbol->name));
    }
  }
  return hit_without_file_->contains(name);
}

void ElfSymbolTable::NamePltStubs(const ElfSection& section) {
  const uint64_t base = elf_.base_address();
  const std::span<Lookup> inside =
      RowsBetween(lookups_, section.address - base, section.address - base + section.size);
  if (AllHavePlaces(inside)) return;
  for (const PltStub& stub : PltStubsIn(elf_, section)) {
    for (Lookup& lookup : RowsBetween(inside, stub.begin - base, stub.end - base)) {
      const std::string target =
          stub.name_offset != 0 ? ReadName(stub.name_offset)
                                : std::string(names_.strings[NameAt(stub.resolver - base).text]);
      if (!lookup.place.valid() && !target.empty())
        lookup.place = names_.Add({names_.AddText(target + "@plt")});
    }
  }
}

}  // namespace tracelode
