#include "symbols/maps/map_reference.h"

#include "base/text/text.h"
#include "base/text/url.h"
#include "symbols/maps/source_map.h"

namespace tracelode {
namespace {

// `comment` follows the two slashes.
std::string_view UrlInComment(std::string_view comment) {
  if (!TakePrefix(comment, "#") && !TakePrefix(comment, "@")) return "";
  comment = Trim(comment);
  // With a quote, it may be the end of a string.
  return TakePrefix(comment, "sourceMappingURL=") &&
                 comment.find_first_of("\"`") == std::string_view::npos
             ? comment
             : "";
}

}  // namespace

std::string_view MapReferenceIn(std::string_view script) {
  for (script = Trim(script); !script.empty();) {
    const size_t start = script.find_last_of("\r\n") + 1;
    std::string_view line = Trim(script.substr(start));
    script = Trim(script.substr(0, start));
    if (TakePrefix(line, "//")) {
      if (const std::string_view url = UrlInComment(line); !url.empty()) return url;
    } else if (!line.starts_with("/*") || !line.ends_with("*/")) {
      // The comment may share the last line of code.
      const size_t slashes = line.rfind("//#");
      if (slashes == std::string_view::npos || line.find('\'', slashes) != std::string_view::npos)
        return "";
      return UrlInComment(line.substr(slashes + 2));
    }
  }
  return "";
}

std::string ContentOfDataUrl(std::string_view url) {
  const bool is_base64 = AsciiLower(TakeUntil(url, ',')).ends_with(";base64");
  const std::string content = PercentDecode(url);
  return is_base64 ? DecodeBase64(content) : content;
}

}  // namespace tracelode
