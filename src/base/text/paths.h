#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tracelode {

// What follows the last slash or backslash.
std::string_view BaseName(std::string_view path);

std::filesystem::path AsPath(std::string_view utf8);
std::string PathText(const std::filesystem::path& path);

}  // namespace tracelode
