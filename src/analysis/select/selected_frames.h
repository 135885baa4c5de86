#pragma once

#include <functional>

#include "analysis/select/selection.h"
#include "trace/model/used_frames.h"

namespace tracelode {

enum class StackOwners {
  kWeighedEvents,  // What a metric can count.
  kAllEvents,      // Also markers and idle samples.
  kWholeTrace,     // Also those outside the selection, which the viewer can widen.
};

// Of all events, and some more than once. Memory counts whenever it was allocated.
void ForEachSelectedStack(const Trace& trace, const Selection& selection,
                          const std::function<void(StackIndex)>& visit);

// The frames that are worth finding symbols for.
FrameSet SelectedFrames(const Trace& trace, const Selection& selection, StackOwners owners);

}  // namespace tracelode
