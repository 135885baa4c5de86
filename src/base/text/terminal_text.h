#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tracelode {

// Whether a terminal would act on the character, or reorder text because of it, and not show it.
bool IsControlCharacter(char32_t character);

// `text` with invalid bytes and control characters replaced, so a trace cannot drive the terminal.
std::string Printable(std::string_view text);

// The number of terminal columns that printable text takes.
size_t DisplayWidth(std::string_view text);

// Fits text into `width` columns by leaving out its middle: both ends of a name tell the most.
std::string Elide(std::string_view text, size_t width);

// Breaks text at spaces into lines of at most `width` columns. Longer words stay whole.
std::vector<std::string> Wrap(std::string_view text, size_t width);

}  // namespace tracelode
