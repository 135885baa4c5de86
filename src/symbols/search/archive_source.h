#pragma once

#include <memory>
#include <string>

#include "base/io/progress.h"
#include "symbols/search/symbol_source.h"

namespace tracelode {

// The members of a zip file, in any of its folders. It finds only what it was prepared for.
std::shared_ptr<SymbolSource> MakeArchiveSource(std::string path, Progress& progress);

}  // namespace tracelode
