#pragma once

#include <string>
#include <vector>

namespace tracelode {

// In no order. Each system has its own, since mingw-w64's directory_iterator finds nothing under a
// long path. Throws an Error.
std::vector<std::string> NamesInFolder(const std::string& path);

}  // namespace tracelode
