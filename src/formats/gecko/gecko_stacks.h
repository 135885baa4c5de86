#pragma once

#include <span>

#include "formats/gecko/gecko_merge.h"
#include "formats/gecko/gecko_profile.h"

namespace tracelode::gecko {

// The trace's own samples still say when and how much each thread ran. Each takes the scripts and
// labels of Gecko's nearest sample. `threads` has Gecko's thread, or null, for each of the trace's,
// and `start` is Gecko's time 0 in the trace.
void MergeStacks(std::span<const GeckoThread* const> threads, TimeNs start, Trace& trace,
                 Merge& merge);

}  // namespace tracelode::gecko
