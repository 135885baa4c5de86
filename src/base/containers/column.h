#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/os/system.h"

namespace tracelode {

// Takes large blocks from the system, so that they get huge pages and go back to it when freed.
// Filling gigabyte-sized tables through 4 KiB page faults costs more than decoding them.
template <typename T>
struct PageAllocator {
  using value_type = T;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an element may be a pointer.
  static constexpr size_t kElementSize = sizeof(T);
  static constexpr size_t kLargeBlock = size_t{2} << 20;

  PageAllocator() = default;
  // Implicit, as the standard containers require.
  template <typename Other>
  PageAllocator(const PageAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    if (count * kElementSize < kLargeBlock) return std::allocator<T>().allocate(count);
    return static_cast<T*>(AllocatePages(RoundedSize(count)));
  }

  void deallocate(T* block, size_t count) {
    if (count * kElementSize < kLargeBlock) {
      std::allocator<T>().deallocate(block, count);
    } else {
      FreePages(block, RoundedSize(count));
    }
  }

  bool operator==(const PageAllocator&) const = default;

 private:
  // Linux aligns a mapping for huge pages only if its size is a multiple of theirs.
  static size_t RoundedSize(size_t count) {
    return (count * kElementSize + kLargeBlock - 1) / kLargeBlock * kLargeBlock;
  }
};

// A vector that may grow to millions of elements.
template <typename T>
using Column = std::vector<T, PageAllocator<T>>;

}  // namespace tracelode
