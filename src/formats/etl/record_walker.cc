#include "formats/etl/record_walker.h"

#include <algorithm>

namespace tracelode::etl {

const Record* RecordWalker::Next() {
  while (offset_ < bytes_.size() && (size_ != 0 || end_is_known_)) {
    const size_t start = offset_;
    const size_t size = size_;
    offset_ = OffsetAfter(start, size);
    size_ = SizeAt(offset_);

    if (size_ == 0 && offset_ < bytes_.size() && end_is_known_) {
      // Either this record's size is wrong or what follows it is. If sound records start inside
      // it, it is the size, and its payload would hold their bytes.
      found_damage_ = true;
      offset_ = NextSoundOffset(start);
      size_ = SizeAt(offset_);
      if (size == 0 || offset_ < start + size) continue;
    }
    if (ParseRecord(bytes_.subspan(start, size), record_)) return &record_;
    found_damage_ = true;
  }
  return nullptr;
}

size_t RecordWalker::OffsetAfter(size_t offset, size_t size) const {
  const size_t padded = (size + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
  return std::min(offset + padded, bytes_.size());
}

// A payload can look like a record header, but hardly like a chain of them that ends in the
// right place.
size_t RecordWalker::NextSoundOffset(size_t after) {
  if (leads_to_end_.empty()) {
    leads_to_end_.resize(bytes_.size() / kRecordAlignment + 1);
    for (size_t slot = leads_to_end_.size(); slot-- > 0;) {
      const size_t size = SizeAt(slot * kRecordAlignment);
      const size_t next = OffsetAfter(slot * kRecordAlignment, size);
      leads_to_end_[slot] =
          size != 0 && (next == bytes_.size() || leads_to_end_[next / kRecordAlignment]);
    }
  }
  for (size_t slot = after / kRecordAlignment + 1; slot < leads_to_end_.size(); ++slot) {
    if (leads_to_end_[slot]) return slot * kRecordAlignment;
  }
  return bytes_.size();
}

}  // namespace tracelode::etl
