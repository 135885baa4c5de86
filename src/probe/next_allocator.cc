#include "probe/next_allocator.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <utility>

namespace tracelode::probe {

constinit thread_local bool is_finding_next = false;

namespace {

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

}  // namespace

void* FindNext(const char* name) {
  return FindSymbol(RTLD_NEXT, name);
}

bool IsDefinedEarlier(const char* name) {
  Dl_info own;
  Dl_info first;
  void* symbol = nullptr;
  if (dladdr(reinterpret_cast<void*>(&FindNext), &own) == 0 ||
      dladdr1(FindSymbol(RTLD_DEFAULT, name), &first, &symbol, RTLD_DL_SYMENT) == 0) {
    return false;
  }
  // A program that takes a function's address may have a stub for it, which defines nothing.
  const bool is_stub = symbol == nullptr || static_cast<ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF;
  return first.dli_fbase != own.dli_fbase && !is_stub;
}

}  // namespace tracelode::probe
