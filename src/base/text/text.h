#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/io/byte_reader.h"

namespace tracelode {

constexpr char32_t kReplacementCharacter = 0xFFFD;

void AppendUtf8(char32_t character, std::string& out);

// Removes the first character of a non-empty `text`. An invalid byte counts as one character,
// kReplacementCharacter.
char32_t TakeUtf8(std::string_view& text);

// Unpaired surrogates become kReplacementCharacter.
std::string Utf16ToUtf8(Bytes little_endian);

// 8-bit text of unknown encoding: UTF-8 if it is valid as such, otherwise Latin-1.
std::string NarrowToUtf8(Bytes text);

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

// Whether all of `text` matches `pattern`, in which `*` is any run of characters, `?` any one,
// and a backslash makes the next `*`, `?` or backslash literal.
bool MatchesGlob(std::string_view text, std::string_view pattern);

// What follows the last slash or backslash.
std::string_view BaseName(std::string_view path);

std::filesystem::path AsPath(std::string_view utf8);
std::string PathText(const std::filesystem::path& path);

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
