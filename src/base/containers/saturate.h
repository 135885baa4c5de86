#pragma once

#include <algorithm>
#include <cstdint>

namespace tracelode {

// Too large a value stays too large for every table, and so fails a later bounds check.
constexpr uint32_t SaturateTo32(uint64_t value) {
  return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX));
}

}  // namespace tracelode
