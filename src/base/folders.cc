#include "base/folders.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace tracelode {

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(AsPath(path), ignored);
}

bool IsSameFile(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return std::filesystem::equivalent(AsPath(one), AsPath(other), ignored);
}

void MakeFolders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(AsPath(path), error);
  if (error) throw Error(fmt::format("cannot make the folder {}: {}", path, error.message()));
}

std::vector<std::string> ListFolder(const std::string& path) {
  std::error_code error;
  std::vector<std::string> paths;
  for (std::filesystem::directory_iterator entry(AsPath(path), error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(PathText(entry->path()));
  }
  if (error) throw Error(fmt::format("cannot list {}: {}", path, error.message()));
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace tracelode
