#include "instrument/url_filters.h"

#include <cstdint>

namespace tracelode::instrument {
namespace {

// Returns 0 at the end.
char NextToken(ByteReader& json) {
  char token = ' ';
  while (token == ' ' || token == '\t' || token == '\r' || token == '\n') token = json.Read<char>();
  return token;
}

uint32_t TakeCodeUnit(ByteReader& json) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  uint32_t unit = 0;
  for (const uint8_t digit : json.Take(4)) {
    const size_t value = kDigits.find(static_cast<char>(digit | 0x20));
    if (value == std::string_view::npos) json.Fail();
    unit = unit * 16 + (value & 15);
  }
  return unit;
}

void TakeEscape(ByteReader& json, UrlFilters& out) {
  constexpr std::string_view kLetters = "bfnrt";
  const char letter = json.Read<char>();
  if (letter != 'u') {
    const size_t position = kLetters.find(letter);
    return out.Append(position == std::string_view::npos ? letter : "\b\f\n\r\t"[position]);
  }
  uint32_t character = TakeCodeUnit(json);
  if (character >> 10 == 0x36 && AsText(json.Take(2)) == "\\u") {
    character = 0x10000 + ((character & 0x3FF) << 10 | (TakeCodeUnit(json) & 0x3FF));
  }
  if (character < 0x80) return out.Append(static_cast<char>(character));
  const int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  out.Append(static_cast<char>(0xFF80 >> more | character >> 6 * more));
  for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) {
    out.Append(static_cast<char>(0x80 | (character >> shift & 0x3F)));
  }
}

// The opening quote has been taken.
void TakeString(ByteReader& json, UrlFilters& out) {
  for (char next = json.Read<char>(); json.ok() && next != '"'; next = json.Read<char>()) {
    if (next == '\\') {
      TakeEscape(json, out);
    } else {
      out.Append(next);
    }
  }
  out.Append(0);
}

// Returns whether there was a whole list.
bool TakePatterns(ByteReader json, UrlFilters& out) {
  for (char token = NextToken(json); json.ok(); token = NextToken(json)) {
    if (token != '"') continue;
    UrlFilters key;
    TakeString(json, key);
    if (std::string_view(key.text.data()) != "filtered_urls" || NextToken(json) != ':') continue;
    if (NextToken(json) != '[') return false;
    for (token = NextToken(json); token == '"' || token == ','; token = NextToken(json)) {
      if (token == '"') TakeString(json, out);
    }
    return token == ']';
  }
  return false;
}

}  // namespace

UrlFilters ParseFilterPayload(Bytes payload) {
  constexpr size_t kHeaderSize = 24;
  constexpr size_t kSizeOffset = 16;
  constexpr size_t kNextOffset = 20;
  UrlFilters filters;
  // Each session that has a filter adds one.
  while (!payload.empty()) {
    const Bytes filter = SliceOf(payload, 0, LoadOrZero<uint32_t>(payload, kSizeOffset));
    if (!TakePatterns(ByteReader(SliceOf(filter, kHeaderSize)), filters)) return {};
    const auto next = LoadOrZero<uint32_t>(payload, kNextOffset);
    payload = next == 0 ? Bytes() : SliceOf(payload, next);
  }
  return filters.size + 1 < filters.text.size() ? filters : UrlFilters();
}

}  // namespace tracelode::instrument
