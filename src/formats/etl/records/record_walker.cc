#include "formats/etl/records/record_walker.h"

#include <algorithm>

namespace tracelode::etl {

const Record* RecordWalker::Next() {
  while (offset_ < bytes_.size()) {
    const size_t start = offset_;
    const size_t size = size_;
    offset_ = OffsetAfter(start, size);
    size_ = SizeAt(offset_);

    if (size_ == 0 && offset_ < bytes_.size()) {
      // Either this record's size is wrong or what follows it is. If sound records start inside
      // it, it is the size, and its payload would hold their bytes.
      offset_ = NextSoundOffset(start);
      found_damage_ |= end_is_known_ || offset_ < bytes_.size();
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

// A payload can look like a record header, but hardly like a chain of them.
size_t RecordWalker::NextSoundOffset(size_t after) {
  constexpr int kSoundChain = 4;
  if (chain_lengths_.empty()) {
    chain_lengths_.resize(bytes_.size() / kRecordAlignment + 1);
    for (size_t slot = chain_lengths_.size(); slot-- > 0;) {
      const size_t size = SizeAt(slot * kRecordAlignment);
      if (size == 0) continue;
      const size_t next = OffsetAfter(slot * kRecordAlignment, size);
      const int rest =
          next == bytes_.size() ? kSoundChain : chain_lengths_[next / kRecordAlignment];
      chain_lengths_[slot] = static_cast<uint8_t>(std::min(1 + rest, kSoundChain));
    }
  }
  for (size_t slot = after / kRecordAlignment + 1; slot < chain_lengths_.size(); ++slot) {
    const size_t offset = slot * kRecordAlignment;
    if (chain_lengths_[slot] < kSoundChain) continue;
    // One byte marks a WPP message, and every 256th address has that.
    Record record;
    if (ParseRecord(bytes_.subspan(offset, SizeAt(offset)), record) &&
        record.source != RecordSource::kWpp)
      return offset;
  }
  return bytes_.size();
}

}  // namespace tracelode::etl
