#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/containers/column.h"

namespace tracelode {

// Hands out uninitialised arrays that never move and are all freed together.
template <typename T>
class Arena {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  std::span<T> Allocate(size_t count) {
    if (count > free_.size()) AddBlock(count);
    const std::span<T> array = free_.first(count);
    free_ = free_.subspan(count);
    return array;
  }

  std::span<T> Copy(std::span<const T> values) {
    const std::span<T> array = Allocate(values.size());
    std::copy(values.begin(), values.end(), array.begin());
    return array;
  }

  // Keeps the array that was allocated last alive beyond the arena, with its neighbours.
  std::shared_ptr<const void> LatestBlock() const {
    return blocks_.empty() ? nullptr : blocks_.back();
  }

 private:
  static constexpr size_t kFirstBlockBytes = size_t{64} << 10;
  static constexpr size_t kLargestBlockBytes = size_t{4} << 20;

  struct BlockDeleter {
    size_t count;
    void operator()(T* block) const { PageAllocator<T>().deallocate(block, count); }
  };

  void AddBlock(size_t at_least) {
    const size_t count = std::max(at_least, next_block_bytes_ / sizeof(T));
    blocks_.emplace_back(PageAllocator<T>().allocate(count), BlockDeleter{count});
    free_ = {blocks_.back().get(), count};
    next_block_bytes_ = std::min(next_block_bytes_ * 4, kLargestBlockBytes);
  }

  std::vector<std::shared_ptr<T>> blocks_;
  std::span<T> free_;
  size_t next_block_bytes_ = kFirstBlockBytes;
};

}  // namespace tracelode
