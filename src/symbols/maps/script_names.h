#pragma once

#include <map>
#include <string>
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

// The sources whose text a script's map holds.
struct MappedSources {
  std::string map_name;
  bool is_from_named_place = false;          // Otherwise only the trace has led to it.
  std::map<std::string, std::string> texts;  // By URL.
};

// Empty unless a map is found that fits the script's functions.
MappedSources FindMappedSources(const Trace& trace, StringIndex script_url,
                                const SymbolSources& sources);

}  // namespace tracelode
