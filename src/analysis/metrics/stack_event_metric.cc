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

struct KnownEvents {
  std::string_view name;
  std::string_view meaning;
  std::string_view record_flag;
  std::string_view note;
};

KnownEvents Describe(std::string_view name) {
  constexpr auto kKnown = std::to_array<KnownEvents>({
      {kPageFaults, "page faults", "--faults"},
      {"clr-allocations", "bytes that .NET allocated"},
      {"disk", "bytes read from and written to disks", "--io",
       "This adds up the metrics disk-read and disk-write."},
      {"disk-read", "bytes read from disks", "--io"},
      {"disk-write", "bytes written to disks", "--io"},
      {"file-io", "bytes read from and written to files", "--io",
       "This adds up the metrics file-read and file-write."},
      {"file-read", "bytes read from files", "--io"},
      {"file-write", "bytes written to files", "--io"},
      {"hard-faults", "page faults that read from a disk", "--io"},
      {"interrupts", "time in interrupts and DPCs", "--io"},
      {"network", "bytes sent and received", "--io",
       "This adds up the metrics network-send and network-receive."},
      {"network-receive", "bytes received", "--io"},
      {"network-send", "bytes sent", "--io"},
      {"slice-time", "time in each trace event, less that in those inside it", "",
       "The file has no CPU samples. This is the elapsed time inside its threads' events, waits "
       "included, and lacks what ran outside them. 'tracelode info' lists measures and timers."},
  });
  for (const KnownEvents& known : kKnown) {
    if (known.name == name) return known;
  }
  return {name, "events of that name"};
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
  if (const std::string_view note = Describe(name).note; !note.empty())
    profile.AddNote(std::string(note));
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
          .meaning = std::string(Describe(name).meaning),
          .data = MetricData::kStackEvents,
          .record_flag = Describe(name).record_flag,
          .is_recorded = [=](const Trace& trace) { return FindEventType(trace, name).valid(); },
          .collect = std::bind_front(CollectEvents, name),
          .sums_by_itself = true,
          .form_for = std::bind_front(FormOf, name)};
}

}  // namespace tracelode
