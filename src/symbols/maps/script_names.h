#pragma once

#include <vector>

#include "base/io/progress.h"
#include "symbols/search/symbol_source.h"
#include "trace/model/trace.h"
#include "trace/model/used_frames.h"

namespace tracelode {

// Gives the JavaScript functions among the wanted frames their names and places in the sources. A
// script on this machine leads to its map even without `sources`.
void ApplySourceMaps(Trace& trace, const FrameSet& wanted, const SymbolSources& sources,
                     Progress& progress, std::vector<SymbolFault>& faults);

}  // namespace tracelode
