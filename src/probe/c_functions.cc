// The C library's functions that the probe takes the place of.

#include <dlfcn.h>
#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "probe/allocator_calls.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<void*(size_t, size_t)> next_calloc("calloc");
constinit NextFunction<void*(void*, size_t)> next_realloc("realloc");
constinit NextFunction<void*(size_t, size_t)> next_aligned_alloc("aligned_alloc");
constinit NextFunction<int(void**, size_t, size_t)> next_posix_memalign("posix_memalign");
constinit NextFunction<int(void*)> next_dlclose("dlclose");

// No allocator grants SIZE_MAX bytes.
size_t ProductOf(size_t count, size_t size) {
  size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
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
  auto* const copy = static_cast<char*>(Allocate(next_malloc, length + 1, length + 1));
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

void* reallocarray(void* ptr, size_t nmemb, size_t size) noexcept {
  return probe::Reallocate(ptr, probe::ProductOf(nmemb, size));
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

void* valloc(size_t size) noexcept {
  return probe::Allocate(probe::next_memalign, size, size_t{probe::kPageSize}, size);
}

// jemalloc has no pvalloc, and its free() could not take a block from glibc's.
void* pvalloc(size_t size) noexcept {
  const size_t pages = size / probe::kPageSize + (size % probe::kPageSize == 0 ? 0 : 1);
  const size_t rounded = probe::ProductOf(pages, probe::kPageSize);
  return probe::Allocate(probe::next_memalign, rounded, size_t{probe::kPageSize}, rounded);
}

// mimalloc has its own of these two, which do not call malloc().
char* strdup(const char* s) noexcept {
  return probe::CopyText(s, std::strlen(s));
}

char* strndup(const char* string, size_t n) noexcept {
  return probe::CopyText(string, strnlen(string, n));
}

void free(void* ptr) noexcept {
  probe::Free(ptr);
}

void free_sized(void* ptr, size_t /*size*/) noexcept {
  probe::Free(ptr);
}

void free_aligned_sized(void* ptr, size_t /*alignment*/, size_t /*size*/) noexcept {
  probe::Free(ptr);
}

int dlclose(void* handle) noexcept {
  const int result = probe::next_dlclose.get()(handle);
  probe::ForgetLoadedCode();
  return result;
}

}  // extern "C"
#pragma GCC visibility pop
