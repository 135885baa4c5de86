#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "base/io/progress.h"
#include "symbols/search/downloader.h"
#include "symbols/search/symbol_source.h"

namespace tracelode {

struct SymbolServer {
  std::string url;
  std::vector<FileRole> roles;  // What it is worth asking for, the best first.
  std::string cache_folder;
  bool is_debuginfod = false;  // It knows only the paths under "buildid/".
  DownloadRules rules;
  // Long enough to spare a working day's runs, and short enough to see a new build's symbols
  // arrive.
  std::chrono::seconds miss_lifetime = std::chrono::hours(12);
  SymbolDetail enough_detail = SymbolDetail::kLines;
};

std::shared_ptr<SymbolSource> MakeServerSource(SymbolServer server, Progress& progress);

}  // namespace tracelode
