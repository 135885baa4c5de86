#include "formats/etl/record_walker.h"

#include <algorithm>

namespace tracelode::etl {

std::optional<Record> RecordWalker::Next() {
  while (offset_ < bytes_.size()) {
    const size_t start = offset_;
    const std::optional<size_t> next = StepFrom(start);
    if (!next && !end_is_known_) break;

    if (next && (*next == bytes_.size() || !end_is_known_ || StepFrom(*next))) {
      offset_ = *next;
    } else {
      // Either this record's size is wrong or what follows it is. If sound records start inside
      // it, it is the size, and its payload would hold their bytes.
      found_damage_ = true;
      offset_ = NextSoundOffset(start);
      if (!next || offset_ < *next) continue;
    }
    const Bytes rest = bytes_.subspan(start);
    if (std::optional<Record> record = ParseRecord(rest.first(ClaimedRecordSize(rest)))) {
      return record;
    }
    found_damage_ = true;
  }
  return std::nullopt;
}

std::optional<size_t> RecordWalker::StepFrom(size_t offset) const {
  const size_t size = ClaimedRecordSize(bytes_.subspan(offset));
  if (size == 0 || size > bytes_.size() - offset) return std::nullopt;
  const size_t padded = (size + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
  return std::min(offset + padded, bytes_.size());
}

// A payload can look like a record header, but hardly like a chain of them that ends in the
// right place.
size_t RecordWalker::NextSoundOffset(size_t after) {
  if (leads_to_end_.empty()) {
    leads_to_end_.resize(bytes_.size() / kRecordAlignment + 1);
    for (size_t slot = leads_to_end_.size(); slot-- > 0;) {
      const std::optional<size_t> next = StepFrom(slot * kRecordAlignment);
      leads_to_end_[slot] =
          next && (*next == bytes_.size() || leads_to_end_[*next / kRecordAlignment]);
    }
  }
  for (size_t slot = after / kRecordAlignment + 1; slot < leads_to_end_.size(); ++slot) {
    if (leads_to_end_[slot]) return slot * kRecordAlignment;
  }
  return bytes_.size();
}

}  // namespace tracelode::etl
