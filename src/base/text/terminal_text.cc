#include "base/text/terminal_text.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text/utf8.h"

namespace tracelode {
namespace {

struct CharacterRange {
  char32_t first;
  char32_t last;
};

constexpr auto kControl = std::to_array<CharacterRange>(
    {{0x00, 0x1F}, {0x7F, 0x9F}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}});

constexpr auto kZeroWidth =
    std::to_array<CharacterRange>({{0x300, 0x36F}, {0x200B, 0x200D}, {0xFE00, 0xFE0F}});

// East Asian scripts and emoji, by block.
constexpr auto kDoubleWidth = std::to_array<CharacterRange>({{0x1100, 0x115F},
                                                             {0x2E80, 0xA4CF},
                                                             {0xAC00, 0xD7A3},
                                                             {0xF900, 0xFAFF},
                                                             {0xFE30, 0xFE6F},
                                                             {0xFF00, 0xFF60},
                                                             {0x1F300, 0x1FAFF},
                                                             {0x20000, 0x3FFFD}});

bool Contains(std::span<const CharacterRange> ranges, char32_t character) {
  return std::any_of(ranges.begin(), ranges.end(), [&](const CharacterRange& range) {
    return character >= range.first && character <= range.last;
  });
}

size_t CharacterWidth(char32_t character) {
  if (character < 0x80) return 1;
  if (Contains(kZeroWidth, character)) return 0;
  return Contains(kDoubleWidth, character) ? 2 : 1;
}

// The longest start of `text` that fits in `width` columns.
std::string_view Head(std::string_view text, size_t width) {
  std::string_view rest = text;
  while (!rest.empty()) {
    std::string_view after = rest;
    const size_t needed = CharacterWidth(TakeUtf8(after));
    if (needed > width) break;
    width -= needed;
    rest = after;
  }
  return text.substr(0, text.size() - rest.size());
}

// The longest end of `text` that fits in `width` columns.
std::string_view Tail(std::string_view text, size_t width) {
  for (size_t left = DisplayWidth(text); left > width;) left -= CharacterWidth(TakeUtf8(text));
  return text;
}

}  // namespace

bool IsControlCharacter(char32_t character) {
  return Contains(kControl, character);
}

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  while (!text.empty()) {
    const char32_t character = TakeUtf8(text);
    if (character == '\n' || character == '\r' || character == '\t') {
      printable.push_back(' ');
    } else {
      AppendUtf8(IsControlCharacter(character) ? kReplacementCharacter : character, printable);
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += CharacterWidth(TakeUtf8(text));
  return width;
}

std::string Elide(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  if (width == 0) return "";
  const size_t tail_width = (width - 1) / 2;
  std::string elided(Head(text, width - 1 - tail_width));
  return elided.append("…").append(Tail(text, tail_width));
}

std::vector<std::string> Wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    size_t end = Head(text, width).size();
    if (end < text.size()) {
      const size_t space = text.rfind(' ', end);
      end = space != std::string_view::npos && space > 0 ? space : text.find(' ', 1);
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

}  // namespace tracelode
