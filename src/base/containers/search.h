#pragma once

#include <algorithm>
#include <functional>

namespace tracelode {

// Orders rows by one field. Equal ones keep their order.
template <typename Rows, typename Field>
void SortBy(Rows& rows, Field field) {
  const auto is_before = [&](const auto& a, const auto& b) {
    return std::invoke(field, a) < std::invoke(field, b);
  };
  // Most tables in files are in order already, or up to their last few rows.
  const auto rest = std::is_sorted_until(rows.begin(), rows.end(), is_before);
  if (rest == rows.end()) return;
  std::stable_sort(rest, rows.end(), is_before);
  std::inplace_merge(rows.begin(), rest, rows.end(), is_before);
}

// The last of the sorted rows whose field is at most `key`, or null.
template <typename Rows, typename Key, typename Field>
auto* LastAtOrBefore(Rows& rows, const Key& key, Field field) {
  const auto after = std::partition_point(
      rows.begin(), rows.end(), [&](const auto& row) { return !(key < std::invoke(field, row)); });
  return after == rows.begin() ? nullptr : &*(after - 1);
}

// The row whose `begin` and `end` enclose `key`, among sorted rows that do not overlap, or null.
template <typename Rows, typename Key>
auto* RowContaining(Rows& rows, const Key& key) {
  auto* row = LastAtOrBefore(rows, key, [](const auto& other) { return Key{other.begin}; });
  return row != nullptr && key < row->end ? row : nullptr;
}

}  // namespace tracelode
