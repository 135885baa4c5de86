#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/io/byte_reader.h"

namespace tracelode::etl {

struct XpressResult {
  size_t size = 0;
  // Whether the input was valid, was used up and fitted the output.
  bool is_complete = false;
};

// Expands "plain LZ77" as [MS-XCA] section 2.4 defines it. Bytes of `out` beyond the result's size
// may be overwritten.
XpressResult ExpandXpress(Bytes in, std::span<uint8_t> out);

}  // namespace tracelode::etl
