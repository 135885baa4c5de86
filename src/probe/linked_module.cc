#include "probe/linked_module.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "probe/system.h"

namespace tracelode::probe {
namespace {

const Elf64_Phdr* SegmentOf(std::span<const Elf64_Phdr> segments, uint32_t type) {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found == segments.end() ? nullptr : &*found;
}

struct SymbolRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// The symbols that share a bucket of a DT_GNU_HASH table with `name`.
SymbolRange BucketOf(const uint32_t* table, std::string_view name) {
  const uint32_t bucket_count = table[0];
  const uint32_t first_hashed = table[1];
  const size_t filter_words = table[2];
  if (bucket_count == 0) return {};
  const uint32_t* buckets = table + 4 + 2 * filter_words;
  const uint32_t* hashes = buckets + bucket_count;

  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  const uint32_t begin = buckets[hash % bucket_count];
  if (begin == 0) return {};
  uint32_t last = begin;
  while ((hashes[last - first_hashed] & 1) == 0) ++last;
  return {begin, last + 1};
}

}  // namespace

LinkedModule::LinkedModule(const dl_phdr_info& module)
    : path_(module.dlpi_name),
      base_(module.dlpi_addr),
      segments_(module.dlpi_phdr, module.dlpi_phnum) {
  const Elf64_Phdr* dynamic = SegmentOf(segments_, PT_DYNAMIC);
  if (dynamic == nullptr) return;
  std::array<uint64_t, DT_NUM> values = {};
  uint64_t gnu_hash = 0;
  for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_GNU_HASH) gnu_hash = entry->d_un.d_val;
    if (static_cast<uint64_t>(entry->d_tag) < values.size())
      values[entry->d_tag] = entry->d_un.d_val;
  }
  // The dynamic linker has made these into addresses, unless the table is read-only.
  const uint64_t shift = (dynamic->p_flags & PF_W) != 0 ? 0 : base_;
  const auto table_at = [&](uint64_t value) {
    return value == 0 ? nullptr : reinterpret_cast<void*>(shift + value);
  };
  symbols_ = static_cast<Elf64_Sym*>(table_at(values[DT_SYMTAB]));
  names_ = static_cast<const char*>(table_at(values[DT_STRTAB]));
  gnu_hash_ = static_cast<const uint32_t*>(table_at(gnu_hash));
  old_hash_ = static_cast<const uint32_t*>(table_at(values[DT_HASH]));
  relocations_ = {static_cast<const Elf64_Rela*>(table_at(values[DT_RELA])),
                  values[DT_RELASZ] / sizeof(Elf64_Rela)};
  call_relocations_ = {static_cast<const Elf64_Rela*>(table_at(values[DT_JMPREL])),
                       values[DT_PLTRELSZ] / sizeof(Elf64_Rela)};
}

Elf64_Sym* LinkedModule::FindFunction(const char* name) const {
  SymbolRange range;
  if (gnu_hash_ != nullptr) {
    range = BucketOf(gnu_hash_, name);
  } else if (old_hash_ != nullptr) {
    range.end = old_hash_[1];
  }
  for (Elf64_Sym& symbol : std::span(symbols_ + range.begin, symbols_ + range.end)) {
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        std::strcmp(names_ + symbol.st_name, name) == 0) {
      return &symbol;
    }
  }
  return nullptr;
}

bool LinkedModule::Write(uint64_t* word, uint64_t value) const {
  const int protection = ProtectionAt(word);
  const auto protect = [&](int wanted) {
    return (protection & PROT_WRITE) != 0 ||
           SystemCall(SYS_mprotect, AsWord(word) / kPageSize * kPageSize, kPageSize, wanted) == 0;
  };
  if (protection == PROT_NONE || AsWord(word) % sizeof(*word) != 0 ||
      !protect(protection | PROT_WRITE)) {
    return false;
  }
  *word = value;
  protect(protection);
  return true;
}

const Elf64_Phdr* LinkedModule::SegmentAt(const void* address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && AsWord(address) - base_ - segment.p_vaddr < segment.p_memsz)
      return &segment;
  }
  return nullptr;
}

int LinkedModule::ProtectionAt(const void* address) const {
  const Elf64_Phdr* segment = SegmentAt(address);
  if (segment == nullptr) return PROT_NONE;
  // The dynamic linker rounds both ends of this part down to a page.
  const Elf64_Phdr* sealed = SegmentOf(segments_, PT_GNU_RELRO);
  const uint64_t page = (AsWord(address) - base_) / kPageSize;
  if (sealed != nullptr && page >= sealed->p_vaddr / kPageSize &&
      page < (sealed->p_vaddr + sealed->p_memsz) / kPageSize) {
    return PROT_READ;
  }
  return PROT_READ | ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

}  // namespace tracelode::probe
