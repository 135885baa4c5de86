#pragma once

#include "symbols/search/symbol_source.h"
#include "trace/model/trace.h"

namespace tracelode {

// For a trace that has just been recorded on this machine, and named: notes the checksums of the
// source files that its functions lie in, while those are still the versions that ran.
void NoteRecordedSources(Trace& trace, const SymbolSources& map_sources, bool keeps_scripts);

}  // namespace tracelode
