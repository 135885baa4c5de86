#include "report/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/os/system.h"
#include "base/text/terminal_text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// The parameter of the terminal's "select graphic rendition" sequence.
int RenditionOf(Style style) {
  switch (style) {
    case Style::kStrong:
      return 1;
    case Style::kFaint:
      return 2;
    case Style::kWarning:
      return 33;
    case Style::kPlain:
      break;
  }
  return 0;
}

}  // namespace

Page Page::For(Output& out) {
  constexpr size_t kNarrowest = 20;
  std::optional<size_t> width = out.terminal_width();
  const bool use_colour =
      width && EnvironmentValue("NO_COLOR").empty() && EnvironmentValue("TERM") != "dumb";
  const std::optional<uint64_t> columns = ParseDecimal(EnvironmentValue("COLUMNS"));
  if (columns.value_or(0) > 0) width = columns;
  if (width) width = std::max(*width, kNarrowest);
  return {out, width, use_colour};
}

void Page::Line(std::string_view text, Style style) {
  std::string line = Printable(text);
  line.erase(line.find_last_not_of(' ') + 1);
  if (width_) line = Elide(line, *width_);
  if (use_colour_ && style != Style::kPlain) {
    line = fmt::format("\x1b[{}m{}\x1b[0m", RenditionOf(style), line);
  }
  out_.Write(line + "\n");
}

void Page::Paragraph(std::string_view text, Style style, size_t indent) {
  const size_t room = width_ ? *width_ - std::min(indent, *width_ / 2) : SIZE_MAX;
  for (const std::string& line : Wrap(Printable(text), room)) {
    Line(std::string(indent, ' ') + line, style);
  }
}

}  // namespace tracelode
