#pragma once

#include <cstdint>
#include <functional>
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

struct MergeRequest {
  uint64_t origin = 0;  // The trace's start on the monotonic clock.
  TimeNs kept_from = 0;
  bool wants_slices = true;
  bool wants_stacks = false;  // The trace must then hold all its samples.
  // The trace's id for one of the profile's, if Firefox had a PID namespace of its own.
  std::function<OsId(OsId)> outer_id = std::identity();
};

// Brings a Gecko profile of the same run into a trace. Throws an Error if the file is of no use.
Merge MergeGeckoProfile(const Input& file, const MergeRequest& request, Trace& trace);

}  // namespace tracelode::gecko
