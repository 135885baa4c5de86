#pragma once

#include "analysis/selection.h"
#include "trace/used_frames.h"

namespace tracelode {

enum class StackOwners {
  kWeighedEvents,  // What a metric can count.
  kAllEvents,      // Also markers.
  kWholeTrace,     // Also those outside the selection, which the viewer can widen.
};

// The frames that are worth finding symbols for.
FrameSet SelectedFrames(const Trace& trace, const Selection& selection, StackOwners owners);

}  // namespace tracelode
