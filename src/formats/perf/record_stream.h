#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/archive/zstd.h"
#include "base/io/byte_source.h"

namespace tracelode::perf {

// The memory that records lie in. It lasts while someone holds it.
using Block = std::shared_ptr<std::vector<uint8_t>>;

// The records in a part of a file, in the file's order, and expanded if perf -z compressed them.
class RecordStream {
 public:
  using Visit = std::function<void(Bytes record, const Block& block)>;

  RecordStream(SharedSource file, uint64_t begin, uint64_t end);

  // Passes on the records of about a megabyte. Returns how much of the file it read: 0 at the end.
  uint64_t ReadSome(const Visit& visit);
  // Once it has been read: whether it ended with a whole record.
  bool is_whole() const { return position_ == end_ && unfinished_.empty() && !is_damaged_; }

 private:
  const Block& TakeBlock();
  void Expand(Bytes packed, const Visit& visit);

  SharedSource file_;
  uint64_t position_;
  uint64_t end_;
  uint64_t budget_;  // Of expanded bytes.
  // They are used again once no record lies in them. Fresh memory costs more than reading does.
  std::vector<Block> blocks_;
  // One stream runs through all compressed records, and a record may lie across two of them.
  std::optional<ZstdStream> zstd_;
  std::vector<uint8_t> unfinished_;
  bool is_damaged_ = false;
};

}  // namespace tracelode::perf
