#pragma once

#include <functional>
#include <string>

#include "symbols/search/symbol_source.h"

namespace tracelode {

// Offers the ELF files that may be a build of `path` to `judge`, until it takes one. Without a
// build id, those are only the files that the user vouches for.
void SearchForElfBinary(const std::string& path, const std::string& build_id,
                        const SymbolSources& sources,
                        const std::function<bool(const SharedSource&)>& judge);

}  // namespace tracelode
