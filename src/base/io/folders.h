#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tracelode {

bool IsFolder(const std::string& path);
bool IsSameFile(const std::string& one, const std::string& other);
// Whether the path, with its links followed, lies somewhere under the folder.
bool IsInFolder(const std::string& path, const std::string& folder);
// Absolute, with its links followed as far as it exists. Empty for an empty path.
std::string CanonicalPath(const std::string& path);
// In nanoseconds since 1970. Nothing if there is no such file.
std::optional<int64_t> ModificationTime(const std::string& path);

// Removes a file, or a folder with all that is in it. It follows no link. Returns whether it is
// gone.
bool RemoveTree(const std::string& path);

// Both throw an Error that names the path.
void MakeFolders(const std::string& path);
// The paths of what is in it, sorted.
std::vector<std::string> ListFolder(const std::string& path);

}  // namespace tracelode
