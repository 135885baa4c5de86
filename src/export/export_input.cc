#include "export/export_input.h"

#include <fmt/core.h>

#include "base/containers/search.h"
#include "base/text/paths.h"
#include "base/text/units.h"

namespace tracelode {

std::string ExportInput::Title() const {
  const std::vector<SourceFile>& files = trace.recording.files;
  if (files.empty() || files.front().name.empty()) return std::string(metric().name);
  return fmt::format("{} in {}", metric().name, BaseName(files.front().name));
}

std::vector<std::string> ExportInput::Caveats() const {
  std::vector<std::string> caveats = profile.notes;
  for (const Problem& problem : trace.problems) {
    caveats.push_back(problem.Brief());
  }
  return caveats;
}

TimeRange ExportInput::SelectedTime() const {
  TimeRange all = kNever;
  for (const ProcessIndex process : trace.processes.indexes()) {
    if (!selection.Meets(process)) continue;
    all.Widen(selection.WindowsOf(process).extent());
  }
  all = all.Intersect(trace.Extent());
  return all.empty() ? trace.Extent() : all;
}

Table<ThreadIndex, Column<TimedStack>> ExportInput::EventsByThread() const {
  Table<ThreadIndex, Column<TimedStack>> events(trace.threads.size());
  if (metric().list_events == nullptr) {
    const TimeNs end = SelectedTime().end;
    for (const WeightedStack& entry : profile.stacks) {
      events[entry.thread].push_back({entry.stack, {end - 1, end}, entry.weight.value});
    }
    return events;
  }
  metric().list_events(trace, selection, [&](ThreadIndex thread, const TimedStack& event) {
    events[thread].push_back(event);
  });
  for (const ThreadIndex thread : events.indexes()) {
    SortBy(events[thread], [](const TimedStack& event) { return event.time.begin; });
  }
  return events;
}

Table<ThreadIndex, std::vector<const Marker*>> ExportInput::MarkersByThread() const {
  Table<ThreadIndex, std::vector<const Marker*>> markers(trace.threads.size());
  for (const Marker& marker : trace.markers.rows) {
    if (selection.Touches(marker.thread, marker.time)) markers[marker.thread].push_back(&marker);
  }
  return markers;
}

}  // namespace tracelode
