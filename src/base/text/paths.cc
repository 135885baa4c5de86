#include "base/text/paths.h"

namespace tracelode {

std::string_view BaseName(std::string_view path) {
  const size_t separator = path.find_last_of("/\\");
  return separator == std::string_view::npos ? path : path.substr(separator + 1);
}

std::filesystem::path AsPath(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

std::string PathText(const std::filesystem::path& path) {
  const std::u8string utf8 = path.u8string();
  return {utf8.begin(), utf8.end()};
}

}  // namespace tracelode
