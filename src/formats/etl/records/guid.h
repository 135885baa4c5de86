#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace tracelode::etl {

// Laid out as in a file.
struct Guid {
  uint32_t data1 = 0;
  uint16_t data2 = 0;
  uint16_t data3 = 0;
  std::array<uint8_t, 8> data4{};

  // From "57277741-3638-4a4b-bdba-0ac6e45da56c", in lower case.
  static constexpr Guid Parse(std::string_view text) {
    const auto hex = [&](size_t position, size_t digits) {
      uint32_t value = 0;
      for (const char digit : text.substr(position, digits)) {
        value = value * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
      }
      return value;
    };
    Guid guid = {hex(0, 8), static_cast<uint16_t>(hex(9, 4)), static_cast<uint16_t>(hex(14, 4))};
    for (size_t i = 0; i < guid.data4.size(); ++i) {
      guid.data4[i] = static_cast<uint8_t>(hex((i < 2 ? 19 : 20) + 2 * i, 2));
    }
    return guid;
  }

  std::string ToString() const;

  std::pair<uint64_t, uint64_t> Key() const {
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(*this);
    return {halves[0], halves[1]};
  }
  bool operator==(const Guid& other) const { return Key() == other.Key(); }
};

}  // namespace tracelode::etl
