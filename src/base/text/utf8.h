#pragma once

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

}  // namespace tracelode
