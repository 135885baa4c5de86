#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/containers/column.h"
#include "base/error.h"

namespace tracelode {

// A row number that fits only the table of its Tag. A default-made one refers to no row.
template <typename Tag>
class Index {
 public:
  constexpr Index() = default;
  constexpr explicit Index(size_t value) : value_(static_cast<uint32_t>(value)) {}

  // The index of the row that would be appended to a table of `size` rows.
  static Index After(size_t size) {
    if (size >= kNone) throw Error("the trace needs a table of more than four billion rows");
    return Index(size);
  }

  constexpr bool valid() const { return value_ != kNone; }
  constexpr uint32_t value() const { return value_; }
  constexpr uint32_t Key() const { return value_; }
  constexpr bool operator==(const Index&) const = default;
  constexpr bool operator<(const Index& other) const { return value_ < other.value_; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t value_ = kNone;
};

// Counts through the indexes of a table in a range-based for loop.
template <typename IndexType>
class IndexRange {
 public:
  struct Iterator {
    size_t position;
    IndexType operator*() const { return IndexType(position); }
    void operator++() { ++position; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IndexRange(size_t size) : size_(size) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {size_}; }

 private:
  size_t size_;
};

// Rows addressed by a typed index.
template <typename IndexType, typename Row>
class Table {
 public:
  Table() = default;
  explicit Table(size_t size, const Row& value = Row()) : rows_(size, value) {}

  IndexType Add(Row row) {
    const IndexType index = IndexType::After(rows_.size());
    rows_.push_back(std::move(row));
    return index;
  }

  // References, except in a table of bool, which std::vector packs.
  decltype(auto) operator[](IndexType index) { return rows_[index.value()]; }
  decltype(auto) operator[](IndexType index) const { return rows_[index.value()]; }

  // The row at `index`, after adding default rows up to it if need be.
  Row& GrowTo(IndexType index) {
    if (index.value() >= rows_.size()) rows_.resize(index.value() + size_t{1});
    return rows_[index.value()];
  }

  // A default row if the table has not grown that far.
  Row GetOrDefault(IndexType index) const {
    return index.value() < rows_.size() ? rows_[index.value()] : Row();
  }

  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  void Reserve(size_t size) { rows_.reserve(size); }
  void Resize(size_t size) { rows_.resize(size); }

  IndexRange<IndexType> indexes() const { return IndexRange<IndexType>(rows_.size()); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

 private:
  Column<Row> rows_;
};

}  // namespace tracelode
