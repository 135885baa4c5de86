#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace tracelode {

// Items in the order of their `key()`, in short arrays. With 100,000 items, a search of a plain
// std::map misses the cache at most levels, and one here only in the last array.
template <typename Item>
class ChunkedList {
 public:
  // Visits the items with a key of at least `key`, for as long as `visit` returns true.
  template <typename Visit>
  void VisitFrom(uint64_t key, const Visit& visit) const {
    for (auto chunk = chunks_.lower_bound(key); chunk != chunks_.end(); ++chunk) {
      for (const Item& item : chunk->second) {
        if (item.key() >= key && !visit(item)) return;
      }
    }
  }

  // Puts `items` in place of the first `count` that VisitFrom(key) would visit. They must keep the
  // order, and have no smaller key.
  void Replace(uint64_t key, size_t count, std::span<const Item> items) {
    for (auto chunk = chunks_.lower_bound(key); count > 0 || !items.empty();) {
      std::vector<Item>& own = chunk->second;
      const auto first =
          std::find_if(own.begin(), own.end(), [&](const Item& item) { return item.key() >= key; });
      const auto last = first + std::min(static_cast<ptrdiff_t>(count), own.end() - first);
      const auto later = std::find_if(items.begin(), items.end(),
                                      [&](const Item& item) { return item.key() > chunk->first; });
      count -= last - first;
      const ptrdiff_t common = std::min(last - first, later - items.begin());
      const auto rest = own.erase(std::copy_n(items.begin(), common, first), last);
      own.insert(rest, items.begin() + common, later);
      items = {later, items.end()};
      Settle(chunk++);
    }
  }

 private:
  using Chunks = std::map<uint64_t, std::vector<Item>>;  // By the highest key that each may hold.

  void Settle(typename Chunks::iterator chunk) {
    constexpr ptrdiff_t kShortChunk = 8;
    std::vector<Item>& own = chunk->second;
    auto first = own.begin();
    for (; own.end() - first > 2 * kShortChunk; first += kShortChunk) {
      chunks_.try_emplace(chunk, first[kShortChunk - 1].key(), first, first + kShortChunk);
    }
    own.erase(own.begin(), first);
    if (own.empty() && chunk->first != UINT64_MAX) chunks_.erase(chunk);
  }

  Chunks chunks_ = {{UINT64_MAX, {}}};
};

}  // namespace tracelode
