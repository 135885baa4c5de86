#pragma once

#include <cstddef>
#include <vector>

#include "base/io/byte_reader.h"
#include "formats/etl/records/record.h"

namespace tracelode::etl {

// Steps through the records of one buffer.
class RecordWalker {
 public:
  // Damage is stepped over. With `end_is_known`, the records should fill `bytes` exactly; without
  // it, whatever follows the last one is no damage.
  RecordWalker(Bytes bytes, bool end_is_known)
      : bytes_(bytes), end_is_known_(end_is_known), size_(SizeAt(0)) {}

  // Null at the end. The record is valid until the next call.
  const Record* Next();

  bool found_damage() const { return found_damage_; }

 private:
  // 0 unless a whole record is at `offset`.
  size_t SizeAt(size_t offset) const {
    const size_t size = ClaimedRecordSize(bytes_.subspan(offset));
    return size <= bytes_.size() - offset ? size : 0;
  }
  size_t OffsetAfter(size_t offset, size_t size) const;
  size_t NextSoundOffset(size_t after);

  Bytes bytes_;
  bool end_is_known_;
  size_t offset_ = 0;
  size_t size_;  // Of the record at offset_.
  Record record_;
  bool found_damage_ = false;
  // Per aligned offset, how many records follow one another from it, up to a few. Made at the
  // first damage.
  std::vector<uint8_t> chain_lengths_;
};

}  // namespace tracelode::etl
