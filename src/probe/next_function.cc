#include "probe/next_function.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <utility>

namespace tracelode::probe {

constinit thread_local bool is_finding_next = false;

// glibc allocates only to describe a failure, and does without if it must.
void* FindSymbol(void* scope, const char* name) {
  const int errno_before = errno;
  const bool was_finding = std::exchange(is_finding_next, true);
  void* const found = dlsym(scope, name);
  if (found == nullptr) dlerror();
  is_finding_next = was_finding;
  errno = errno_before;
  return found;
}

void* FindNext(const char* name) {
  return FindSymbol(RTLD_NEXT, name);
}

const char* ModuleOf(void* function) {
  dl_find_object found;
  return _dl_find_object(function, &found) == 0 ? found.dlfo_link_map->l_name : nullptr;
}

bool IsDefinedEarlier(const char* name) {
  void* const first = FindSymbol(RTLD_DEFAULT, name);
  if (ModuleOf(first) == ModuleOf(reinterpret_cast<void*>(&FindNext))) return false;
  // A program that takes a function's address may have a stub for it, which defines nothing.
  Dl_info ignored;
  void* symbol = nullptr;
  return dladdr1(first, &ignored, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
         static_cast<ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF;
}

}  // namespace tracelode::probe
