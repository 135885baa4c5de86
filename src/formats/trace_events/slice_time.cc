#include "formats/trace_events/slice_time.h"

#include <algorithm>
#include <array>

#include "base/containers/search.h"

namespace tracelode::trace_events {
namespace {

// Between its tasks, one of Chromium's message loops sleeps.
bool IsMessageLoop(std::string_view name) {
  constexpr auto kLoops =
      std::to_array<std::string_view>({"RunLoop::Run", "Run Message Loop",
                                       "RendererMain.START_MSG_LOOP", "BrowserMain:MESSAGE_LOOP"});
  return std::find(kLoops.begin(), kLoops.end(), name) != kLoops.end();
}

struct OpenSlice {
  TimeNs end = 0;
  StackIndex stack;
  bool is_idle = false;
};

}  // namespace

void AddSliceTime(std::vector<uint32_t> marker_rows, Trace& trace) {
  const Column<Marker>& markers = trace.markers.rows;
  std::erase_if(marker_rows, [&](uint32_t row) { return markers[row].time.empty(); });
  if (marker_rows.empty()) return;
  SortBy(marker_rows, [&](uint32_t row) {
    return std::tuple(markers[row].thread, markers[row].time.begin, -markers[row].time.end);
  });
  const StackEventTypeIndex type = trace.stack_event_types.Intern(
      {.name = trace.strings.Intern("slice-time"), .unit = Unit::kNanoseconds});

  std::vector<OpenSlice> open;
  ThreadIndex thread;
  TimeNs now = 0;
  const auto advance_to = [&](TimeNs time) {
    while (!open.empty() && now < time) {
      const auto [end, stack, is_idle] = open.back();
      const TimeNs until = std::min(end, time);
      if (until > now && !is_idle) {
        trace.stack_events.push_back(
            {.time = now, .type = type, .thread = thread, .stack = stack, .value = until - now});
      }
      now = std::max(now, until);
      while (!open.empty() && open.back().end <= now) open.pop_back();
    }
  };
  for (const uint32_t row : marker_rows) {
    const Marker& marker = markers[row];
    advance_to(marker.thread == thread ? marker.time.begin : kAfterTrace);
    thread = marker.thread;
    now = marker.time.begin;
    const JitFunctionIndex name =
        trace.jit_functions.Intern({.name = marker.name, .kind = CodeKind::kLabel});
    const StackIndex outer = open.empty() ? StackIndex() : open.back().stack;
    open.push_back(
        {marker.time.end,
         trace.stacks.Extend(outer, trace.frames.Intern(Frame::Jit(name, Tier::kUnknown))),
         IsMessageLoop(trace.strings[marker.name])});
  }
  advance_to(kAfterTrace);
  SortBy(trace.stack_events, &StackEvent::time);
}

}  // namespace tracelode::trace_events
