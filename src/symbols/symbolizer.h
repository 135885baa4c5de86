#pragma once

#include "base/io/progress.h"
#include "symbols/search/symbol_path.h"
#include "trace/model/trace.h"
#include "trace/model/used_frames.h"

namespace tracelode {

// Names the wanted frames from the symbol files and source maps that `path` leads to, unless the
// trace holds names that are as good. What was wrong or missing becomes problems of the trace.
void Symbolize(Trace& trace, const FrameSet& wanted, const SymbolPath& path, Progress& progress);

}  // namespace tracelode
