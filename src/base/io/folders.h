#pragma once

#include <string>
#include <vector>

namespace tracelode {

bool IsFolder(const std::string& path);
bool IsSameFile(const std::string& one, const std::string& other);

// Removes a file, or a folder with all that is in it. It follows no link. Returns whether it is
// gone.
bool RemoveTree(const std::string& path);

// Both throw an Error that names the path.
void MakeFolders(const std::string& path);
// The paths of what is in it, sorted.
std::vector<std::string> ListFolder(const std::string& path);

}  // namespace tracelode
