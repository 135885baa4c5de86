// A library that is loaded with RTLD_DEEPBIND finds the C library's malloc before the probe's. Its
// frees of the program's blocks would go unseen, so its calls are bound to the probe afterwards.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <span>

#include "probe/connection.h"
#include "probe/next_function.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<void*(const char*, int)> next_dlopen("dlopen");

[[gnu::constructor]] void FindDlopen() {
  FindAll(next_dlopen);
}

struct Rebinding {
  const char* name = nullptr;
  void* to = nullptr;
};

struct DeepLoad {
  std::array<Rebinding, 7> rebindings = {{{"malloc"},
                                          {"calloc"},
                                          {"realloc"},
                                          {"free"},
                                          {"memalign"},
                                          {"aligned_alloc"},
                                          {"posix_memalign"}}};
  size_t older_modules = 0;
};

size_t CountModules() {
  size_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* /*module*/, size_t /*size*/, void* total) {
        ++*static_cast<size_t*>(total);
        return 0;
      },
      &count);
  return count;
}

const Elf64_Phdr* SegmentOf(const dl_phdr_info& module, uint32_t type) {
  for (const Elf64_Phdr& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

void SetSlot(const dl_phdr_info& module, uint64_t offset, void* value) {
  const Elf64_Phdr* sealed = SegmentOf(module, PT_GNU_RELRO);
  const uint64_t page = offset / kPageSize * kPageSize;
  const bool is_sealed = sealed != nullptr && offset >= sealed->p_vaddr &&
                         page + kPageSize <= sealed->p_vaddr + sealed->p_memsz;
  const auto protect = [&](int protection) {
    return !is_sealed ||
           SystemCall(SYS_mprotect, module.dlpi_addr + page, kPageSize, protection) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return;
  *reinterpret_cast<void**>(module.dlpi_addr + offset) = value;
  protect(PROT_READ);
}

void Rebind(const dl_phdr_info& module, const DeepLoad& load) {
  const Elf64_Phdr* dynamic = SegmentOf(module, PT_DYNAMIC);
  if (dynamic == nullptr) return;
  std::array<uint64_t, DT_NUM> values = {};
  for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(module.dlpi_addr + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (static_cast<uint64_t>(entry->d_tag) < values.size())
      values[entry->d_tag] = entry->d_un.d_val;
  }
  // The dynamic linker has made these into addresses, unless the table is read-only.
  const uint64_t base = (dynamic->p_flags & PF_W) != 0 ? 0 : module.dlpi_addr;
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(base + values[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(base + values[DT_STRTAB]);
  for (const auto& [start, size] :
       {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const Elf64_Rela& relocation :
         std::span(reinterpret_cast<const Elf64_Rela*>(base + values[start]),
                   values[size] / sizeof(Elf64_Rela))) {
      const uint64_t type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) continue;
      const char* name = names + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
      for (const Rebinding& rebinding : load.rebindings) {
        if (std::strcmp(name, rebinding.name) == 0)
          SetSlot(module, relocation.r_offset, rebinding.to);
      }
    }
  }
}

void CountBypass() {
  ++process_state.ring.header()->bypassing_libraries;
}

[[gnu::noinline]] void* OpenAndRebind(const char* path, int mode) {
  DeepLoad load = {.older_modules = CountModules()};
  void* const handle = next_dlopen.get()(path, mode);
  if (handle == nullptr) return nullptr;
  for (Rebinding& rebinding : load.rebindings) {
    // It must keep the allocator that it has.
    if (FindSymbol(handle, rebinding.name) != FindNext(rebinding.name)) {
      if (FindSymbol(handle, rebinding.name) != nullptr) CountBypass();
      return handle;
    }
    rebinding.to = FindSymbol(RTLD_DEFAULT, rebinding.name);
  }
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* data) {
        auto& deep = *static_cast<DeepLoad*>(data);
        if (deep.older_modules == 0) Rebind(*module, deep);
        deep.older_modules -= deep.older_modules > 0 ? 1 : 0;
        return 0;
      },
      &load);
  return handle;
}

}  // namespace
}  // namespace tracelode::probe

// It must jump to the real one wherever that searches by its caller's run path.
extern "C" [[gnu::visibility("default")]] void* WrapDlopen(const char* file,
                                                           int mode) asm("dlopen");
void* WrapDlopen(const char* file, int mode) {
  using namespace tracelode::probe;
  if ((mode & RTLD_DEEPBIND) != 0 && file != nullptr && settings.records_heap &&
      process_state.phase == ProcessState::Phase::kRecording) {
    if (std::strchr(file, '/') != nullptr && std::strchr(file, '$') == nullptr)
      return OpenAndRebind(file, mode);
    CountBypass();
  }
  return next_dlopen.get()(file, mode);
}
