#pragma once

#include <string>

#include "symbols/search/server_source.h"

namespace tracelode {

// A server of DEBUGINFOD_URLS, with the settings that elfutils' own client takes from the
// environment. Distributions set that variable for everyone, so the user may not know of it.
SymbolServer DebuginfodServer(std::string url, bool is_for_recording);

}  // namespace tracelode
