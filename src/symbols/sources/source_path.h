#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/search/symbol_path.h"

namespace tracelode {

// Where source files are looked for.
struct SourcePath {
  struct Mapping {
    std::string from;  // The start of a path or URL, with forward slashes. Empty for any.
    std::string to;    // A folder.
  };

  std::vector<Mapping> named;  // The user vouches for these.
  // The current folder and the trace's, unless all the user's files lie under them.
  std::vector<std::string> nearby;
  std::optional<int64_t> trace_written_at;  // As ModificationTime() gives it.
};

// `locations` are DIR or FROM=TO. The folders among the symbols' locations count as named too.
// Throws an Error if a folder does not exist.
SourcePath MakeSourcePath(const std::vector<std::string>& locations, const SymbolRequest& symbols);

}  // namespace tracelode
