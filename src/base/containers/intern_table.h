#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/containers/column.h"
#include "base/containers/hash.h"
#include "base/containers/table.h"

namespace tracelode {

// A table in which equal rows share one index. Unlike a hash map beside a table, it stores each
// row once, which matters with millions of frames.
template <typename IndexType, typename Row>
class InternTable {
 public:
  IndexType Intern(const Row& row) {
    return Intern(row, [&] { return row; });
  }

  // Stores `make_row()`, which must equal `row`, if the row is new.
  template <typename MakeRow>
  IndexType Intern(const Row& row, const MakeRow& make_row) {
    if (rows_.size() * 3 >= slots_.size() * 2) Grow();
    const uint32_t hash = HashOf(row);
    Slot& slot = slots_[PositionOf(row, hash)];
    if (!slot.row.valid()) slot = {rows_.Add(make_row()), hash};
    return slot.row;
  }

  // Rows that become equal keep their separate indexes.
  template <typename Change>
  void ChangeRows(const Change& change) {
    slots_.assign(slots_.size(), {});
    for (const IndexType index : rows_.indexes()) {
      change(rows_[index]);
      const uint32_t hash = HashOf(rows_[index]);
      Slot& slot = slots_[PositionOf(rows_[index], hash)];
      if (!slot.row.valid()) slot = {index, hash};
    }
  }

  const Row& operator[](IndexType index) const { return rows_[index]; }
  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  IndexRange<IndexType> indexes() const { return rows_.indexes(); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

 private:
  struct Slot {
    IndexType row;
    uint32_t hash = 0;
  };

  static uint32_t HashOf(const Row& row) { return static_cast<uint32_t>(Hash()(row)); }

  // The row's slot, or the free one that it would take.
  size_t PositionOf(const Row& row, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t position = hash & mask;; position = (position + 1) & mask) {
      const Slot& slot = slots_[position];
      if (!slot.row.valid() || (slot.hash == hash && rows_[slot.row] == row)) return position;
    }
  }

  void Grow() {
    Column<Slot> grown(slots_.size() * 2);
    const size_t mask = grown.size() - 1;
    for (const Slot& slot : slots_) {
      if (!slot.row.valid()) continue;
      size_t position = slot.hash;
      while (grown[position & mask].row.valid()) ++position;
      grown[position & mask] = slot;
    }
    slots_ = std::move(grown);
  }

  Table<IndexType, Row> rows_;
  Column<Slot> slots_ = Column<Slot>(64);  // Open addressing; the size is a power of two.
};

}  // namespace tracelode
