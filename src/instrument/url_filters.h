#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "base/io/byte_reader.h"

namespace tracelode::instrument {

// Patterns, each followed by a zero. It has room for all that a recorder can send.
struct UrlFilters {
  std::array<char, 1024> text{};
  size_t size = 0;

  void Append(char character) {
    if (size + 1 < text.size()) text[size++] = character;
  }
  bool operator==(const UrlFilters&) const = default;
};

// Reads V8's ETW filter: headers, each followed by JSON. What cannot be read gives no patterns.
UrlFilters ParseFilterPayload(Bytes payload);

}  // namespace tracelode::instrument
