#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/output.h"

namespace tracelode {

struct FlameBox {
  size_t depth = 0;
  double left = 0;  // Both are shares of the whole width.
  double width = 0;
  std::string text;
  std::string label;  // What a search looks in.
  std::string weight;
  std::string colour;
};

struct FlameKey {
  std::string colour;
  std::string meaning;
};

struct FlamePicture {
  std::string title;
  std::vector<FlameKey> legend;
  std::vector<FlameBox> boxes;  // Each is followed by its descendants.
  std::vector<std::string> footnotes;
};

// Roots are at the top, so that a deep graph opens at them. Any text is safe.
void WriteFlameSvg(const FlamePicture& picture, Output& out);
// The same as an element of a page.
void WriteFlameElement(const FlamePicture& picture, Output& out);

}  // namespace tracelode
