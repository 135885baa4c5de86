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
      for (const Item& item : std::span(chunk->second).subspan(CountBelow(key, chunk->second))) {
        if (!visit(item)) return;
      }
    }
  }

  // Puts `items` in place of the first `count` that VisitFrom(key) would visit. They must keep the
  // order, and have no smaller key.
  void Replace(uint64_t key, size_t count, std::span<const Item> items) {
    const auto start = chunks_.lower_bound(key);
    auto last_changed = start;
    for (;; ++last_changed) {
      std::vector<Item>& own = last_changed->second;
      const auto first = own.begin() + CountBelow(key, own);
      const auto last = first + std::min(static_cast<ptrdiff_t>(count), own.end() - first);
      const auto later = std::find_if(items.begin(), items.end(), [&](const Item& item) {
        return item.key() > last_changed->first;
      });
      count -= last - first;
      const ptrdiff_t common = std::min(last - first, later - items.begin());
      const auto rest = own.erase(std::copy_n(items.begin(), common, first), last);
      own.insert(rest, items.begin() + common, later);
      items = {later, items.end()};
      if (count == 0 && items.empty()) break;
    }
    for (auto chunk = start; chunk != last_changed;) Settle(chunk++);
    Settle(last_changed);
  }

 private:
  using Chunks = std::map<uint64_t, std::vector<Item>>;  // By the highest key that each may hold.

  // Without a branch, all the array's cache lines load at once.
  static ptrdiff_t CountBelow(uint64_t key, const std::vector<Item>& items) {
    ptrdiff_t count = 0;
    for (const Item& item : items) count += item.key() < key ? 1 : 0;
    return count;
  }

  void Settle(typename Chunks::iterator chunk) {
    constexpr ptrdiff_t kShortChunk = 8;
    std::vector<Item>& own = chunk->second;
    auto first = own.begin();
    for (; own.end() - first > 2 * kShortChunk; first += kShortChunk) {
      chunks_.try_emplace(chunk, first[kShortChunk - 1].key(), first, first + kShortChunk);
    }
    own.erase(own.begin(), first);
    // Otherwise the arrays would only ever get shorter, and the tree taller.
    if (std::ssize(own) >= kShortChunk || chunk->first == UINT64_MAX) return;
    std::vector<Item>& next = std::next(chunk)->second;
    if (!own.empty() && std::ssize(own) + std::ssize(next) > 2 * kShortChunk) return;
    next.insert(next.begin(), own.begin(), own.end());
    chunks_.erase(chunk);
  }

  Chunks chunks_ = {{UINT64_MAX, {}}};
};

}  // namespace tracelode
