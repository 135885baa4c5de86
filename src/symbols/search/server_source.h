#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "base/progress.h"
#include "symbols/search/symbol_source.h"

namespace tracelode {

struct SymbolServer {
  std::string url;
  std::vector<FileRole> roles;  // What it is worth asking for, the best first.
  std::string cache_folder;
  bool is_debuginfod = false;  // It knows only the paths under "buildid/".
};

std::shared_ptr<SymbolSource> MakeServerSource(SymbolServer server, std::chrono::seconds patience,
                                               Progress& progress);

}  // namespace tracelode
