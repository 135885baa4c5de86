#pragma once

#include <vector>

#include "formats/common/named_frames.h"
#include "formats/trace_events/event_args.h"

namespace tracelode::trace_events {

// The spans of our own export. Each has its depth and its exact weight, and follows its caller.
class ExportedCalls {
 public:
  // From the arguments of the event "tracelode_metric".
  ExportedCalls(const EventArgs& metric, Trace& trace);

  // Returns false if the event is no such span.
  bool Add(TimeNs time, ThreadIndex thread, std::string_view label, const EventArgs& args);

 private:
  Trace& trace_;
  NamedFrames frames_;
  StackEventTypeIndex type_;
  std::vector<StackIndex> open_;
};

}  // namespace tracelode::trace_events
