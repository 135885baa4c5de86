#pragma once

#include "formats/gecko/gecko_profile.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::gecko {

// Adds the thread's markers that begin before `end`. `shift` turns their times into the trace's.
void AddMarkers(const GeckoThread& described, ThreadIndex thread, TimeNs shift, TimeNs end,
                MarkerTracker& tracker);

}  // namespace tracelode::gecko
