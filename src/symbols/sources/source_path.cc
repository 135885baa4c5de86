#include "symbols/sources/source_path.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/io/folders.h"
#include "base/os/system.h"
#include "base/text/paths.h"

namespace tracelode {
namespace {

SourcePath::Mapping ParseSourceLocation(const std::string& location) {
  if (IsFolder(location)) return {.to = location};
  const size_t equals = location.rfind('=');
  if (equals == std::string::npos || !IsFolder(location.substr(equals + 1))) {
    throw Error(fmt::format("--source {} is no folder, nor FROM=FOLDER with a folder that exists",
                            location));
  }
  SourcePath::Mapping mapping = {location.substr(0, equals), location.substr(equals + 1)};
  std::replace(mapping.from.begin(), mapping.from.end(), '\\', '/');
  if (!mapping.from.empty() && !mapping.from.ends_with('/')) mapping.from += '/';
  return mapping;
}

bool HoldsAllUserFiles(const std::string& folder) {
  return !AsPath(folder).has_relative_path() || IsInFolder(EnvironmentValue("HOME"), folder) ||
         IsInFolder(EnvironmentValue("USERPROFILE"), folder);
}

}  // namespace

SourcePath MakeSourcePath(const std::vector<std::string>& locations, const SymbolRequest& symbols) {
  SourcePath path;
  for (const std::string& location : locations) path.named.push_back(ParseSourceLocation(location));
  for (const std::string& location : symbols.locations) {
    if (IsFolder(location)) path.named.push_back({.to = location});
  }
  path.nearby = {CanonicalPath(".")};
  if (!symbols.inputs.empty() && IsRegularFile(symbols.inputs.front())) {
    path.nearby.push_back(PathText(AsPath(CanonicalPath(symbols.inputs.front())).parent_path()));
    path.trace_written_at = ModificationTime(symbols.inputs.front());
  }
  std::erase_if(path.nearby, HoldsAllUserFiles);
  return path;
}

}  // namespace tracelode
