#include "base/text/utf8.h"

#include <algorithm>
#include <array>
#include <optional>

namespace tracelode {
namespace {

bool IsHighSurrogate(char32_t unit) {
  return unit >= 0xD800 && unit <= 0xDBFF;
}

bool IsLowSurrogate(char32_t unit) {
  return unit >= 0xDC00 && unit <= 0xDFFF;
}

bool IsSurrogate(char32_t unit) {
  return IsHighSurrogate(unit) || IsLowSurrogate(unit);
}

// Like TakeUtf8, but leaves `text` alone and returns nothing at an invalid sequence.
std::optional<char32_t> TakeValidUtf8(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead;
  }
  const size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return std::nullopt;

  char32_t character = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return std::nullopt;
    character = character << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  if (character < kSmallestOfLength[length] || character > 0x10FFFF || IsSurrogate(character)) {
    return std::nullopt;
  }
  text.remove_prefix(length);
  return character;
}

bool IsValidUtf8(std::string_view text) {
  text.remove_prefix(
      std::find_if(text.begin(), text.end(), [](char byte) { return (byte & 0x80) != 0; }) -
      text.begin());
  while (!text.empty()) {
    if (!TakeValidUtf8(text)) return false;
  }
  return true;
}

}  // namespace

void AppendUtf8(char32_t character, std::string& out) {
  if (character < 0x80) {
    out.push_back(static_cast<char>(character));
    return;
  }
  int continuations = 3;
  if (character < 0x800) {
    continuations = 1;
  } else if (character < 0x10000) {
    continuations = 2;
  }
  const char32_t lead_bits = 0xFF80U >> continuations;
  out.push_back(static_cast<char>(lead_bits | character >> (6 * continuations)));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    out.push_back(static_cast<char>(0x80 | (character >> shift & 0x3F)));
  }
}

char32_t TakeUtf8(std::string_view& text) {
  if (const std::optional<char32_t> character = TakeValidUtf8(text)) return *character;
  text.remove_prefix(1);
  return kReplacementCharacter;
}

std::string Utf16ToUtf8(Bytes little_endian) {
  std::string text;
  text.reserve(little_endian.size() / 2);
  ByteReader units(little_endian);
  while (units.remaining() >= 2) {
    char32_t character = units.U16();
    if (IsHighSurrogate(character) && IsLowSurrogate(LoadOrZero<uint16_t>(units.rest(), 0))) {
      character = 0x10000 + ((character - 0xD800) << 10) + (units.U16() - 0xDC00);
    } else if (IsSurrogate(character)) {
      character = kReplacementCharacter;
    }
    AppendUtf8(character, text);
  }
  return text;
}

std::string NarrowToUtf8(Bytes text) {
  if (IsValidUtf8(AsText(text))) return std::string(AsText(text));
  std::string converted;
  for (const uint8_t byte : text) AppendUtf8(byte, converted);
  return converted;
}

}  // namespace tracelode
