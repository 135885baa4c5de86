// The C library's functions that the probe takes the place of. Each is a test and a jump to the
// next allocator, unless the call is one to report.

#include <dlfcn.h>
#include <malloc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "probe/heap_events.h"
#include "probe/loaded_rules.h"
#include "probe/next_allocator.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<int(void*)> next_dlclose("dlclose");

[[gnu::constructor]] void FindCFunctions() {
  FindAll(next_malloc, next_memalign, next_free, next_calloc, next_realloc, next_aligned_alloc,
          next_posix_memalign, next_dlclose);
}

template <typename... Arguments>
[[gnu::noinline]] void* AllocateAndReport(NextFunction<void*(Arguments...)>& next, size_t size,
                                          Arguments... arguments) {
  const CallSite caller = Caller();
  const auto allocate = is_finding_next ? nullptr : next.get();
  if (allocate == nullptr) {
    errno = ENOMEM;
    return nullptr;
  }
  const HeapCall call;
  void* const block = allocate(arguments...);
  call.Allocated(block, size, caller);
  return block;
}

template <typename... Arguments>
[[gnu::always_inline]] inline void* Allocate(NextFunction<void*(Arguments...)>& next, size_t size,
                                             Arguments... arguments) {
  if (next.is_known() && !is_finding_next && SkipsAllocation(size)) [[likely]] {
    return next.CallKnown(arguments...);
  }
  return AllocateAndReport(next, size, arguments...);
}

[[gnu::noinline]] void FreeAndReport(void* block) {
  // The dynamic linker may free an old message while it looks for free() itself.
  if (block == nullptr || (is_finding_next && !next_free.is_known())) return;
  const auto release = next_free.get();
  // No recorded block exists yet. Connecting would call dlsym(), and this may be dlerror()'s free.
  if (!settings.is_read) return release(block);
  HeapCall call;
  call.BeginFree(block);
  call.EndFree(/*has_happened=*/true);
  release(block);
}

[[gnu::always_inline]] inline void Free(void* block) {
  if (next_free.is_known() && SkipsFree(block)) [[likely]] {
    return next_free.CallKnown(block);
  }
  FreeAndReport(block);
}

// It counts as a free and an allocation, whether or not the block moves.
[[gnu::noinline]] void* ReallocateAndReport(void* block, size_t size) {
  const CallSite caller = Caller();
  if (is_finding_next) return nullptr;
  const auto reallocate = next_realloc.get();
  HeapCall call;
  call.BeginFree(block);
  void* const result = reallocate(block, size);
  call.EndFree(/*has_happened=*/result != nullptr || size == 0);
  call.Allocated(result, size, caller);
  return result;
}

void* Reallocate(void* block, size_t size) {
  if (next_realloc.is_known() && SkipsFree(block) && SkipsAllocation(size)) {
    return next_realloc.CallKnown(block, size);
  }
  return ReallocateAndReport(block, size);
}

int AllocateAligned(void** result, size_t alignment, size_t size) {
  const CallSite caller = Caller();
  const auto allocate = next_posix_memalign.get();
  if (SkipsAllocation(size)) return allocate(result, alignment, size);
  const HeapCall call;
  const int failure = allocate(result, alignment, size);
  call.Allocated(failure == 0 ? *result : nullptr, size, caller);
  return failure;
}

char* CopyText(const char* text, size_t length) {
  auto* const copy = static_cast<char*>(malloc(length + 1));
  if (copy == nullptr) return nullptr;
  std::memcpy(copy, text, length);
  copy[length] = 0;
  return copy;
}

}  // namespace
}  // namespace tracelode::probe

namespace probe = tracelode::probe;

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
  return probe::Allocate(probe::next_malloc, size, size);
}

void* calloc(size_t nmemb, size_t size) noexcept {
  return probe::Allocate(probe::next_calloc, probe::ProductOf(nmemb, size), nmemb, size);
}

void* realloc(void* ptr, size_t size) noexcept {
  return probe::Reallocate(ptr, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  return probe::Allocate(probe::next_memalign, size, alignment, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return probe::Allocate(probe::next_aligned_alloc, size, alignment, size);
}

int posix_memalign(void** memptr, size_t alignment, size_t size) noexcept {
  return probe::AllocateAligned(memptr, alignment, size);
}

void free(void* ptr) noexcept {
  probe::Free(ptr);
}

// The rest are made of those above. They call them by name, because a program may have its own.

void* reallocarray(void* ptr, size_t nmemb, size_t size) noexcept {
  return realloc(ptr, probe::ProductOf(nmemb, size));
}

void* valloc(size_t size) noexcept {
  return memalign(probe::kPageSize, size);
}

// jemalloc has no pvalloc, and its free() could not take a block from glibc's.
void* pvalloc(size_t size) noexcept {
  const size_t pages = size / probe::kPageSize + (size % probe::kPageSize == 0 ? 0 : 1);
  return memalign(probe::kPageSize, probe::ProductOf(pages, probe::kPageSize));
}

// mimalloc has its own of these two, which do not call malloc().
char* strdup(const char* s) noexcept {
  return probe::CopyText(s, std::strlen(s));
}

char* strndup(const char* string, size_t n) noexcept {
  return probe::CopyText(string, strnlen(string, n));
}

void free_sized(void* ptr, size_t /*size*/) noexcept {
  free(ptr);
}

void free_aligned_sized(void* ptr, size_t /*alignment*/, size_t /*size*/) noexcept {
  free(ptr);
}

int dlclose(void* handle) noexcept {
  const uint64_t unloads = probe::UnloadCount();
  const int result = probe::next_dlclose.get()(handle);
  // Every stack is then sent and kept again.
  if (probe::UnloadCount() != unloads) probe::ForgetLoadedCode();
  return result;
}

}  // extern "C"
#pragma GCC visibility pop
