#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/io/progress.h"
#include "symbols/search/symbol_source.h"

namespace tracelode {

// Where the user wants symbols looked for.
struct SymbolRequest {
  // Folders, files, URLs, servers' short names, or lists in the form of _NT_SYMBOL_PATH.
  std::vector<std::string> locations;
  // The files being read. Symbols are looked for inside and beside them.
  std::vector<std::string> inputs;
  std::optional<std::chrono::seconds> patience;  // Otherwise each kind of server has its own.
  // Then the environment's servers are asked only about modules without names.
  bool is_for_recording = false;
};

struct SymbolPath {
  SymbolSources named;  // From the request's locations.
  SymbolSources all;    // Those first, then the inputs', this machine's and the environment's.
};

// Throws an Error if a location does not exist, since a typing mistake would look like a miss.
SymbolPath MakeSymbolPath(const SymbolRequest& request, Progress& progress);

}  // namespace tracelode
