#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Choosing the parts of a long listing that are worth showing.
namespace tracelode {

// Whether each row lies within `context` rows of a marked one. A gap of a single row is filled,
// since its sign would take as much room.
std::vector<bool> RowsNear(const std::vector<bool>& marked, size_t context);

// Minified code has lines of any length. `column` counts from 1, and stays in sight.
std::string ShortenSourceLine(std::string_view line, size_t column = 1);

}  // namespace tracelode
