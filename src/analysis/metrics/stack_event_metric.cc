#include <fmt/format.h>

#include <array>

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
  if (names.empty()) return "The trace has no page faults; 'tracelode record --faults' has them.";
  return fmt::format("The trace's events are metrics by their own names: {}.",
                     fmt::join(names, ", "));
}

std::string_view MeaningOf(std::string_view name) {
  constexpr auto kMeanings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {kPageFaults, "page faults"},
      {"clr-allocations", "bytes that .NET allocated"},
      {"disk", "bytes read from and written to disks"},
      {"file-io", "bytes read from and written to files"},
      {"hard-faults", "page faults that read from a disk"},
      {"interrupts", "time in interrupts and DPCs"},
      {"network", "bytes sent and received"},
      {"slice-time", "time in each trace event, less that in those inside it"},
  });
  for (const auto& [known, meaning] : kMeanings) {
    if (known == name) return meaning;
  }
  return "events of that name";
}

template <typename Visit>
void ForEachSelectedEvent(const Trace& trace, StackEventTypeIndex type, const Selection& selection,
                          const Visit& visit) {
  const int64_t operations = trace.stack_event_types[type].subject.valid() ? 1 : 0;
  for (const StackEvent& event : trace.stack_events) {
    if (event.type == type && selection.Contains(event.thread, event.time))
      visit(event, Weight{event.value, operations});
  }
}

void CollectEvents(std::string_view name, const Trace& trace, const Selection& selection,
                   ProfileBuilder& profile) {
  const StackEventTypeIndex type = FindEventType(trace, name);
  if (!type.valid()) return profile.AddNote(ExplainLackOfFaults(trace));
  const SelectionRequest& request = selection.request();
  if (trace.stack_event_types[type].is_untimed &&
      (request.time != TimeRange() || !request.during.empty()))
    profile.AddNote("The file has only sums, so all of this metric lies at time 0.");
  ForEachSelectedEvent(trace, type, selection, [&](const StackEvent& event, Weight weight) {
    profile.Add(event.thread, event.stack, weight);
  });
}

Metric FormOf(const std::string& name, const Trace& trace) {
  Metric metric = StackEventMetric(name);
  const StackEventTypeIndex type = FindEventType(trace, name);
  if (!type.valid()) return metric;
  metric.unit = trace.stack_event_types[type].unit;
  metric.subject = trace.strings[trace.stack_event_types[type].subject];
  if (metric.subject.empty()) return metric;
  metric.detail_name = "count";
  metric.detail_unit = Unit::kEvents;
  metric.list_subjects = [=](const Trace& of, const Selection& selection, const SubjectSink& sink) {
    ForEachSelectedEvent(of, type, selection, [&](const StackEvent& event, Weight weight) {
      sink(of.strings[event.subject], weight);
    });
  };
  return metric;
}

}  // namespace

Metric StackEventMetric(const std::string& name) {
  return {.name = name,
          .meaning = std::string(MeaningOf(name)),
          .data = MetricData::kStackEvents,
          .record_flag = name == kPageFaults ? "--faults" : "",
          .is_recorded = [=](const Trace& trace) { return FindEventType(trace, name).valid(); },
          .collect = std::bind_front(CollectEvents, name),
          .sums_by_itself = true,
          .form_for = std::bind_front(FormOf, name)};
}

}  // namespace tracelode
