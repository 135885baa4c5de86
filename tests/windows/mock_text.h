#pragma once

#include <windows.h>

#include <array>
#include <cstdio>
#include <string>
#include <string_view>

namespace tracelode::test {

inline std::string TextOf(const GUID& guid) {
  std::array<char, 40> text{};
  const auto* tail = guid.Data4;
  std::snprintf(text.data(), text.size(), "%08lx-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x",
                guid.Data1, guid.Data2, guid.Data3, tail[0], tail[1], tail[2], tail[3], tail[4],
                tail[5], tail[6], tail[7]);
  return text.data();
}

inline std::string HexOf(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex += {kDigits[byte >> 4], kDigits[byte & 15]};
  return hex;
}

}  // namespace tracelode::test
