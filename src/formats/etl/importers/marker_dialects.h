#pragma once

#include <string_view>

#include "formats/etl/container/clock.h"
#include "formats/etl/records/record.h"
#include "trace/model/trace.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::etl {

// A TraceLogging event with its fields read, but not yet understood.
struct LoggedEvent {
  const Record& record;
  const Clock& clock;
  TimeNs time;
  ProcessIndex process;
  MarkerEvent marker;
};

// Decides whether the event is an instant, an interval, a begin or an end, and what it is called.
// Firefox, Chrome and V8 each say so in fields of their own; other providers use the opcode.
void AddMarker(LoggedEvent event, StringPool& strings, MarkerTracker& markers);

}  // namespace tracelode::etl
