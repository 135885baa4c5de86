#include "base/text/url.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/glob.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {

std::string_view UrlParts::host() const {
  const std::string_view address = authority.substr(authority.rfind('@') + 1);
  if (address.starts_with('[')) return address.substr(0, address.find(']') + 1);
  return address.substr(0, address.find(':'));
}

std::string_view UrlParts::user() const {
  if (authority.find('@') == std::string_view::npos) return {};
  return authority.substr(0, authority.find_first_of(":@"));
}

std::optional<UrlParts> SplitUrl(std::string_view url) {
  const size_t scheme_size =
      std::find_if_not(url.begin(), url.end(), IsSchemeCharacter) - url.begin();
  if (scheme_size == 0 || !url.substr(scheme_size).starts_with("://")) return std::nullopt;
  UrlParts parts = {.scheme = url.substr(0, scheme_size)};
  url.remove_prefix(scheme_size + 3);
  parts.authority = url.substr(0, url.find_first_of("/\\?#"));
  url.remove_prefix(parts.authority.size());
  parts.path = url.substr(0, url.find_first_of("?#"));
  parts.suffix = url.substr(parts.path.size());
  return parts;
}

std::string ResolveUrl(std::string_view base, std::string_view reference) {
  if (SplitUrl(reference) || MatchesGlob(reference.substr(0, 2), "?:"))
    return std::string(reference);
  const std::optional<UrlParts> parts = SplitUrl(base);
  if (parts && reference.starts_with("//")) return fmt::format("{}:{}", parts->scheme, reference);
  const std::string origin = parts ? fmt::format("{}://{}", parts->scheme, parts->authority) : "";
  std::string path(parts ? parts->path : base);
  if (parts && path.empty()) path = "/";
  path.resize(reference.starts_with('/') ? 0 : path.size() - BaseName(path).size());
  path += reference;
  if (!parts) std::replace(path.begin(), path.end(), '\\', '/');
  const std::u8string normal = AsPath(path).lexically_normal().generic_u8string();
  return origin + std::string(normal.begin(), normal.end());
}

std::optional<std::string> WithoutCredentials(std::string_view text) {
  constexpr std::string_view kSlashes = "://";
  if (text.find('@') == std::string_view::npos) return std::nullopt;
  std::string kept;
  size_t copied = 0;
  for (size_t start = 0; (start = text.find(kSlashes, start)) != std::string_view::npos;) {
    start += kSlashes.size();
    const std::string_view authority =
        text.substr(start, text.find_first_of("/\\?# \t\r\n\"<>", start) - start);
    // A user name alone is often a token. One at the start is a package's scope, as in
    // webpack://@a.
    const size_t at = authority.rfind('@');
    if (at == std::string_view::npos || at == 0) continue;
    kept += text.substr(copied, start - copied);
    copied = start + at + 1;
  }
  return copied == 0 ? std::nullopt : std::optional(kept.append(text.substr(copied)));
}

bool IsSchemeCharacter(char character) {
  return IsAsciiAlphanumeric(character) || character == '+' || character == '-' || character == '.';
}

bool IsHttpUrl(std::string_view text) {
  const std::optional<UrlParts> parts = SplitUrl(text);
  if (!parts) return false;
  const std::string scheme = AsciiLower(parts->scheme);
  return scheme == "http" || scheme == "https";
}

std::string PercentEncode(std::string_view path) {
  constexpr std::string_view kPlain = "-._~/";
  std::string encoded;
  for (const char character : path) {
    if (IsAsciiAlphanumeric(character) || kPlain.find(character) != std::string_view::npos) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(character));
    }
  }
  return encoded;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const std::optional<uint64_t> byte =
        text.size() >= 3 && text[0] == '%' ? ParseHex(text.substr(1, 2)) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

}  // namespace tracelode
