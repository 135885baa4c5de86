#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/io/output.h"

namespace tracelode {

enum class Style { kPlain, kStrong, kFaint, kWarning };

// Text for people. All of it is made safe for a terminal here.
class Page {
 public:
  // Without a width, nothing is shortened or wrapped.
  Page(Output& out, std::optional<size_t> width, bool use_colour)
      : out_(out), width_(width), use_colour_(use_colour) {}

  // Fits and colours for `out` if it is a terminal. COLUMNS and NO_COLOR are honoured.
  static Page For(Output& out);

  std::optional<size_t> width() const { return width_; }

  void Line(std::string_view text = {}, Style style = Style::kPlain);
  // Wrapped to the width, with every line indented.
  void Paragraph(std::string_view text, Style style = Style::kPlain, size_t indent = 0);

 private:
  Output& out_;
  std::optional<size_t> width_;
  bool use_colour_;
};

}  // namespace tracelode
