#include "base/text/markup.h"

#include <fmt/core.h>

#include "base/text/terminal_text.h"
#include "base/text/utf8.h"

namespace tracelode {

std::string MarkupText(std::string_view untrusted) {
  constexpr std::u32string_view kMeaningful = U"<>&\"'";
  const std::string printable = Printable(untrusted);
  std::string markup;
  for (std::string_view rest = printable; !rest.empty();) {
    const char32_t character = TakeUtf8(rest);
    if (kMeaningful.find(character) != std::u32string_view::npos) {
      markup += fmt::format("&#{};", static_cast<uint32_t>(character));
    } else {
      const bool is_forbidden = character == 0xFFFE || character == 0xFFFF;
      AppendUtf8(is_forbidden ? kReplacementCharacter : character, markup);
    }
  }
  return markup;
}

}  // namespace tracelode
