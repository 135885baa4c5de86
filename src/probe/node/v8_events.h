#pragma once

#include <string_view>

// The file in which one isolate of Node tells its events. V8 writes its own log's lines there, and
// the addon adds those below, with times of the monotonic clock in nanoseconds.
namespace tracelode::probe {

constexpr std::string_view kNodeAddonName = "tracelode.node";
// The name before it is the thread's, as "NAMESPACE.PID.TID".
constexpr std::string_view kV8EventsEnding = ".v8-events";

// V8 prints each deoptimisation that it logs, to a file that it opens anew each time, and aborts if
// that fails. No such file can exist: the call probe answers with a stream that stays open.
constexpr std::string_view kDiscardedTracesPath = "/dev/null/tracelode-v8-traces";

constexpr std::string_view kGcLine = "tracelode-gc";  // Then BEGIN, END and a v8::GCType.
// Then TIME: when V8 logged the first map-create line, whose own time is of another clock.
constexpr std::string_view kClockLine = "tracelode-clock";
constexpr std::string_view kNoLogLine = "tracelode-no-log";

}  // namespace tracelode::probe
