#pragma once

#include <string>
#include <vector>

namespace tracelode {

bool IsFolder(const std::string& path);
bool IsSameFile(const std::string& one, const std::string& other);

// Both throw an Error that names the path.
void MakeFolders(const std::string& path);
// The paths of what is in it, sorted.
std::vector<std::string> ListFolder(const std::string& path);

}  // namespace tracelode
