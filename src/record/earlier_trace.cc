#include "record/earlier_trace.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "formats/file_format.h"

namespace tracelode::record {
namespace {

bool HasContent(const std::string& path) {
  std::error_code error;
  return IsRegularFile(path) && std::filesystem::file_size(AsPath(path), error) > 0;
}

std::string OldPathOf(const std::string& path) {
  return FileBehind(path) + ".old";
}

void RenameTrace(const std::string& from, const std::string& to) {
  std::error_code error;
  std::filesystem::rename(AsPath(from), AsPath(to), error);
  if (error) throw Error(fmt::format("cannot rename {} to {}: {}", from, to, error.message()));
}

}  // namespace

std::string FileBehind(const std::string& path) {
  std::error_code error;
  const bool is_link = std::filesystem::is_symlink(AsPath(path), error) && IsRegularFile(path);
  return is_link ? PathText(std::filesystem::canonical(AsPath(path), error)) : path;
}

void RequireOnlyTracesAt(const std::string& path) {
  if (!HasContent(path)) return;
  for (const std::string& taken : {path, OldPathOf(path)}) {
    if (HasContent(taken) && !IsTlodeFile(taken))
      throw Error(fmt::format(
          "{} is not a .tlode file, and would be lost; name another file with -o", taken));
  }
}

bool SetEarlierTraceAside(const std::string& path) {
  if (!HasContent(path)) return false;
  RenameTrace(FileBehind(path), OldPathOf(path));
  return true;
}

void RestoreEarlierTrace(const std::string& path) {
  RenameTrace(OldPathOf(path), FileBehind(path));
}

}  // namespace tracelode::record
