#pragma once

#include <cerrno>
#include <cstddef>

#include "probe/heap_events.h"
#include "probe/next_allocator.h"

// The bodies that the C and C++ allocation functions share. Each is a test and a jump to the next
// allocator, unless the call is one to report.
namespace tracelode::probe {

inline constinit NextFunction<void*(size_t)> next_malloc("malloc");
inline constinit NextFunction<void*(size_t, size_t)> next_memalign("memalign");
inline constinit NextFunction<void(void*)> next_free("free");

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

[[gnu::noinline]] inline void FreeAndReport(void* block) {
  // The dynamic linker may free an old message while it looks for free() itself.
  if (block == nullptr || (is_finding_next && !next_free.is_known())) return;
  const auto release = next_free.get();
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

}  // namespace tracelode::probe
