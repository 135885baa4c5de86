#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/io/byte_source.h"

namespace tracelode {

// Reads a text of any size line by line.
class LineReader {
 public:
  explicit LineReader(const ByteSource& source) : source_(source) {}

  // Without its line break, and valid until the next call. A line of over a megabyte is cut.
  std::optional<std::string_view> Next();

  // Where a part of the latest line lies in the source.
  uint64_t OffsetOf(std::string_view part) const {
    return buffer_offset_ + (part.data() - AsText(buffer_).data());
  }

 private:
  const ByteSource& source_;
  std::vector<uint8_t> buffer_;
  uint64_t buffer_offset_ = 0;
  uint64_t next_offset_ = 0;
  std::string_view rest_;
  bool is_in_cut_line_ = false;
};

}  // namespace tracelode
