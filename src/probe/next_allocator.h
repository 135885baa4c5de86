#pragma once

#include <cstddef>

#include "probe/next_function.h"

// The allocator that the probe passes its calls on to.
namespace tracelode::probe {

inline constinit NextFunction<void*(size_t)> next_malloc("malloc");
inline constinit NextFunction<void*(size_t, size_t)> next_memalign("memalign");
inline constinit NextFunction<void(void*)> next_free("free");
inline constinit NextFunction<void*(size_t, size_t)> next_calloc("calloc");
inline constinit NextFunction<void*(void*, size_t)> next_realloc("realloc");
inline constinit NextFunction<void*(size_t, size_t)> next_aligned_alloc("aligned_alloc");
inline constinit NextFunction<int(void**, size_t, size_t)> next_posix_memalign("posix_memalign");

}  // namespace tracelode::probe
