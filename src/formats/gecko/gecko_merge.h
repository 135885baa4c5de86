#pragma once

#include <cstdint>
#include <vector>

#include "base/io/inputs.h"
#include "trace/model/late_changes.h"
#include "trace/model/trace.h"

namespace tracelode::gecko {

struct Merge {
  std::vector<StackCorrection> corrections;
  std::vector<ProcessIndex> mended;  // Once for each truncated stack that was replaced.
  ProblemList problems;
};

// Brings a Gecko profile of the same run into a trace, whose start is `origin` on the monotonic
// clock. The trace's own samples still say when and how much each thread ran. Where Gecko saw a
// script running at that moment, they take its stack. Throws an Error if the file is of no use.
Merge MergeGeckoProfile(const Input& file, uint64_t origin, Trace& trace);

}  // namespace tracelode::gecko
