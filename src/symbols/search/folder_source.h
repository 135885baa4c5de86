#pragma once

#include <memory>
#include <string>

#include "symbols/search/symbol_source.h"

namespace tracelode {

// Whether the path is absolute, and not of a network share. Opening a share on a trace's word would
// send the user's credentials.
bool IsOnThisMachine(const std::string& path);

// A plain folder, a symbol store of one or two tiers, or a tree of build ids. It need not exist.
std::shared_ptr<SymbolSource> MakeFolderSource(std::string folder);

// One file, which answers to its name and to its identity.
std::shared_ptr<SymbolSource> MakeSingleFileSource(std::string path);

// The paths that the trace and the symbol files themselves give.
std::shared_ptr<SymbolSource> MakeOwnPathSource();

}  // namespace tracelode
