#include <fmt/format.h>

#include "analysis/metrics/metric.h"
#include "analysis/metrics/profile.h"

namespace tracelode {
namespace {

StackEventTypeIndex FindEventType(const Trace& trace, std::string_view name) {
  for (const StackEventTypeIndex type : trace.stack_event_types.indexes()) {
    if (trace.strings[trace.stack_event_types[type].name] == name) return type;
  }
  return {};
}

// No other name gets this far without its events.
std::string ExplainLackOfFaults(const Trace& trace) {
  std::vector<std::string_view> names;
  for (const StackEventType& type : trace.stack_event_types)
    names.push_back(trace.strings[type.name]);
  if (names.empty()) return "The trace has no page faults. On Linux, record them with --faults.";
  return fmt::format("The trace's events are metrics by their own names: {}.",
                     fmt::join(names, ", "));
}

Metric StackEventMetricIn(Unit unit, const std::string& name) {
  const bool is_faults = name == kPageFaults;
  const auto collect = [=](const Trace& trace, const Selection& selection,
                           ProfileBuilder& profile) {
    const StackEventTypeIndex type = FindEventType(trace, name);
    if (!type.valid()) profile.AddNote(ExplainLackOfFaults(trace));
    for (const StackEvent& event : trace.stack_events) {
      if (event.type == type && selection.Contains(event.thread, event.time))
        profile.Add(event.thread, event.stack, {event.value});
    }
  };
  const auto form_for = [=](const Trace& trace) {
    const StackEventTypeIndex type = FindEventType(trace, name);
    return StackEventMetricIn(type.valid() ? trace.stack_event_types[type].unit : unit, name);
  };
  return {.name = name,
          .meaning = is_faults ? "page faults" : "events of that name",
          .unit = unit,
          .data = MetricData::kStackEvents,
          .record_flag = is_faults ? "--faults" : "",
          .is_recorded = [=](const Trace& trace) { return FindEventType(trace, name).valid(); },
          .collect = collect,
          .sums_by_itself = true,
          .form_for = form_for};
}

}  // namespace

Metric StackEventMetric(const std::string& name) {
  return StackEventMetricIn(Unit::kEvents, name);
}

}  // namespace tracelode
