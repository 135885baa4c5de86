#pragma once

#include <cstddef>

namespace tracelode {

// How many items ahead a loop prefetches, to hide the time that main memory takes.
constexpr size_t kPrefetchDistance = 16;

inline void PrefetchMemory(const void* address) {
  __builtin_prefetch(address);
  // GCC deletes calls to a function whose only effect is a prefetch. This counts as another.
  asm volatile("");
}

}  // namespace tracelode
