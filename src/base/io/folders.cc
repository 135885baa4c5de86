#include "base/io/folders.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/error.h"
#include "base/io/folder_names.h"
#include "base/text/paths.h"

namespace tracelode {

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(AsPath(path), ignored);
}

bool IsSameFile(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return std::filesystem::equivalent(AsPath(one), AsPath(other), ignored);
}

bool IsInFolder(const std::string& path, const std::string& folder) {
  const std::filesystem::path relative =
      AsPath(CanonicalPath(path)).lexically_relative(AsPath(CanonicalPath(folder)));
  return !relative.empty() && *relative.begin() != "..";
}

std::string CanonicalPath(const std::string& path) {
  std::error_code ignored;
  return path.empty() ? "" : PathText(std::filesystem::weakly_canonical(AsPath(path), ignored));
}

std::optional<int64_t> ModificationTime(const std::string& path) {
  std::error_code error;
  const auto time = std::filesystem::last_write_time(AsPath(path), error);
  if (error) return std::nullopt;
  return std::chrono::nanoseconds(std::chrono::file_clock::to_sys(time).time_since_epoch()).count();
}

void MakeFolders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(AsPath(path), error);
  if (error) throw Error(fmt::format("cannot make the folder {}: {}", path, error.message()));
}

std::vector<std::string> ListFolder(const std::string& path) {
  std::vector<std::string> paths = NamesInFolder(path);
  for (std::string& name : paths) name = PathText(AsPath(path) / AsPath(name));
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace tracelode
