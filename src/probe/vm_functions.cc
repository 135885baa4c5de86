// The C library's virtual-memory functions. Its own calls of them do not come here.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>

#include "probe/next_function.h"
#include "probe/vm_calls.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<void*(void*, size_t, int, int, int, off_t)> next_mmap("mmap");
constinit NextFunction<int(void*, size_t)> next_munmap("munmap");
constinit NextFunction<int(void*, size_t, int)> next_mprotect("mprotect");
constinit NextFunction<int(void*, size_t, int)> next_madvise("madvise");
constinit NextFunction<int(void*)> next_brk("brk");
constinit NextFunction<void*(intptr_t)> next_sbrk("sbrk");

[[gnu::constructor]] void FindVmFunctions() {
  FindAll(next_mmap, next_munmap, next_mprotect, next_madvise, next_brk, next_sbrk);
}

// An allocator may call these before any lookup is safe. The result is -1 on failure.
template <typename Result, typename... Arguments>
int64_t CallNext(const NextFunction<Result(Arguments...)>& next, int64_t number,
                 Arguments... arguments) {
  if (!next.is_known()) return syscall(number, arguments...);
  if constexpr (std::is_pointer_v<Result>) {
    return reinterpret_cast<int64_t>(next.CallKnown(arguments...));
  } else {
    return next.CallKnown(arguments...);
  }
}

}  // namespace
}  // namespace tracelode::probe

using namespace tracelode::probe;

#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* addr, size_t len, int prot, int flags, int fd, off_t offset) noexcept {
  return reinterpret_cast<void*>(Reported(SYS_mmap, addr, {len, static_cast<uint64_t>(prot)}, [&] {
    return CallNext(next_mmap, SYS_mmap, addr, len, prot, flags, fd, offset);
  }));
}

void* mmap64(void* addr, size_t len, int prot, int flags, int fd, off_t offset) noexcept
    __attribute__((alias("mmap")));

int munmap(void* addr, size_t len) noexcept {
  return static_cast<int>(Reported(SYS_munmap, addr, {len},
                                   [&] { return CallNext(next_munmap, SYS_munmap, addr, len); }));
}

int mprotect(void* addr, size_t len, int prot) noexcept {
  return static_cast<int>(Reported(SYS_mprotect, addr, {len, static_cast<uint64_t>(prot)}, [&] {
    return CallNext(next_mprotect, SYS_mprotect, addr, len, prot);
  }));
}

int pkey_mprotect(void* addr, size_t len, int prot, int pkey) noexcept {
  return static_cast<int>(Reported(SYS_mprotect, addr, {len, static_cast<uint64_t>(prot)}, [&] {
    return pkey == -1 ? syscall(SYS_mprotect, addr, len, prot)
                      : syscall(SYS_pkey_mprotect, addr, len, prot, pkey);
  }));
}

int madvise(void* addr, size_t len, int advice) noexcept {
  return static_cast<int>(Reported(SYS_madvise, addr, {len, static_cast<uint64_t>(advice)}, [&] {
    return CallNext(next_madvise, SYS_madvise, addr, len, advice);
  }));
}

void* mremap(void* addr, size_t old_len, size_t new_len, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* const target =
      (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  return reinterpret_cast<void*>(
      Reported(SYS_mremap, addr, {old_len, new_len, static_cast<uint32_t>(flags)},
               [&] { return syscall(SYS_mremap, addr, old_len, new_len, flags, target); }));
}

int brk(void* addr) noexcept {
  int result = 0;
  ReportedBreak(reinterpret_cast<uint64_t>(next_sbrk.get()(0)), reinterpret_cast<uint64_t>(addr),
                [&] {
                  result = next_brk.get()(addr);
                  return result == 0;
                });
  return result;
}

void* sbrk(intptr_t delta) noexcept {
  void* result = next_sbrk.get()(0);
  if (delta == 0) return result;
  const auto before = reinterpret_cast<uint64_t>(result);
  ReportedBreak(before, before + delta, [&] {
    result = next_sbrk.get()(delta);
    return result != MAP_FAILED;
  });
  return result;
}

}  // extern "C"
#pragma GCC visibility pop
