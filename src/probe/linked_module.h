#pragma once

#include <link.h>

#include <cstdint>
#include <span>

namespace tracelode::probe {

// The dynamic linker's tables of one loaded module: the functions that it exports, and the slots
// through which it calls those of others. The dynamic linker has used them, so they are trusted.
class LinkedModule {
 public:
  LinkedModule() = default;
  explicit LinkedModule(const dl_phdr_info& module);

  // Empty for the program.
  const char* path() const { return path_; }
  uint64_t base() const { return base_; }
  bool Holds(const void* address) const { return SegmentAt(address) != nullptr; }

  // Null unless the module exports a plain function of that name.
  Elf64_Sym* FindFunction(const char* name) const;

  // Calls visit(name, slot) for each word that holds a symbol's address, or will after a first
  // call.
  template <typename Visit>
  void ForEachSlot(const Visit& visit) const {
    for (const std::span<const Elf64_Rela> table : {relocations_, call_relocations_}) {
      for (const Elf64_Rela& relocation : table) {
        const uint64_t type = ELF64_R_TYPE(relocation.r_info);
        if (type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ||
            (type == R_X86_64_64 && relocation.r_addend == 0)) {
          visit(names_ + symbols_[ELF64_R_SYM(relocation.r_info)].st_name,
                reinterpret_cast<uint64_t*>(base_ + relocation.r_offset));
        }
      }
    }
  }

  // Also in a read-only page, which stays so. Returns false if the system refuses.
  bool Write(uint64_t* word, uint64_t value) const;

 private:
  const Elf64_Phdr* SegmentAt(const void* address) const;
  int ProtectionAt(const void* address) const;

  const char* path_ = "";
  uint64_t base_ = 0;
  std::span<const Elf64_Phdr> segments_;
  Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* old_hash_ = nullptr;
  std::span<const Elf64_Rela> relocations_;
  std::span<const Elf64_Rela> call_relocations_;
};

// In the order of loading, which for those of the program's start is the order of the search for a
// symbol. It takes the dynamic linker's lock.
template <typename Visit>
void ForEachModule(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* data) {
        (*static_cast<Visit*>(data))(LinkedModule(*module));
        return 0;
      },
      &visit);
}

}  // namespace tracelode::probe
