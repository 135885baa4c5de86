#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace tracelode::etl {

// Yields the items of many sorted runs in the order of their SortKey(), and in the order of the
// runs where keys are equal. Only the runs that overlap in time are compared: about one per CPU.
template <typename Item>
class RunMerger {
 public:
  explicit RunMerger(const std::vector<std::span<const Item>>& runs) {
    for (const std::span<const Item> run : runs) {
      if (!run.empty()) waiting_.push_back({run.front().SortKey(), waiting_.size(), run});
    }
    std::sort(waiting_.begin(), waiting_.end(), IsLater);
    Admit();
  }

  bool empty() const { return active_.empty(); }
  const Item& front() const { return active_.front().rest.front(); }

  void Pop() {
    Cursor cursor = active_.front();
    cursor.rest = cursor.rest.subspan(1);
    if (cursor.rest.empty()) {
      cursor = active_.back();
      active_.pop_back();
    } else {
      cursor.key = cursor.rest.front().SortKey();
    }
    if (!active_.empty()) ReplaceFront(cursor);
    Admit();
  }

 private:
  struct Cursor {
    int64_t key = 0;
    size_t rank = 0;
    std::span<const Item> rest;
  };

  static bool IsLater(const Cursor& a, const Cursor& b) {
    return a.key != b.key ? a.key > b.key : a.rank > b.rank;
  }

  // Half the work of std::pop_heap followed by std::push_heap.
  void ReplaceFront(const Cursor& cursor) {
    size_t hole = 0;
    for (size_t child = 1; child < active_.size(); child = 2 * hole + 1) {
      if (child + 1 < active_.size() && IsLater(active_[child], active_[child + 1])) ++child;
      if (!IsLater(cursor, active_[child])) break;
      active_[hole] = active_[child];
      hole = child;
    }
    active_[hole] = cursor;
  }

  void Admit() {
    while (!waiting_.empty() && (active_.empty() || IsLater(active_.front(), waiting_.back()))) {
      active_.push_back(waiting_.back());
      waiting_.pop_back();
      std::push_heap(active_.begin(), active_.end(), IsLater);
    }
  }

  std::vector<Cursor> waiting_;  // The earliest last.
  std::vector<Cursor> active_;   // A heap with the earliest first.
};

}  // namespace tracelode::etl
