#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracelode {

// The parts of "scheme://authority/path?query#fragment".
struct UrlParts {
  std::string_view scheme;
  std::string_view authority;  // With any user name and port.
  std::string_view path;
  std::string_view suffix;  // From the first ? or #.

  std::string_view host() const;
  std::string_view user() const;
};

// Nothing unless `url` starts with a scheme and "://".
std::optional<UrlParts> SplitUrl(std::string_view url);

// What `reference` means in the file at `base`, which is a URL or a path.
std::string ResolveUrl(std::string_view base, std::string_view reference);

// `text` without the user names and passwords of the URLs in it. Nothing if it has none.
std::optional<std::string> WithoutCredentials(std::string_view text);

bool IsSchemeCharacter(char character);
bool IsHttpUrl(std::string_view text);

// Escapes every byte but slashes and those that have no meaning anywhere in a URL.
std::string PercentEncode(std::string_view path);
std::string PercentDecode(std::string_view text);

}  // namespace tracelode
