#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/io/byte_reader.h"

namespace tracelode {

std::string AsciiLower(std::string_view text);
std::string AsciiUpper(std::string_view text);
// With its first letter in upper case.
std::string Capitalised(std::string_view text);

// In double quotes, with a backslash before each quote and backslash.
std::string QuotedWithBackslashes(std::string_view text);

constexpr bool IsAsciiAlphanumeric(char character) {
  return (character >= '0' && character <= '9') || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

// Removes what precedes the first `separator`, or everything, and returns it. The separator goes
// too.
std::string_view TakeUntil(std::string_view& text, char separator);

// Removes `prefix` if `text` starts with it, and returns whether it did.
inline bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Without white space at either end.
std::string_view Trim(std::string_view text);

// Two lower-case digits a byte.
std::string HexOf(Bytes bytes);

}  // namespace tracelode
