#pragma once

#include <cstddef>
#include <span>

namespace tracelode {

// How many items ahead a loop prefetches, to hide the time that main memory takes.
constexpr size_t kPrefetchDistance = 16;

inline void PrefetchMemory(const void* address) {
  __builtin_prefetch(address);
  // GCC deletes calls to a function whose only effect is a prefetch. This counts as another.
  asm volatile("");
}

template <typename T>
void PrefetchAll(std::span<const T> items) {
  constexpr size_t kCacheLine = 64;
  for (size_t i = 0; i < items.size(); i += kCacheLine / sizeof(T)) PrefetchMemory(&items[i]);
}

}  // namespace tracelode
