#include "formats/etl/importers/system_events.h"

#include <algorithm>

#include "formats/etl/etl_problems.h"
#include "trace/engines/event_names.h"

namespace tracelode::etl {

void SystemEvents::AddSlice(SliceCategory category, std::string_view name, TimeRange time,
                            Owner owner, std::initializer_list<Field> fields) {
  slice_.thread = owner.thread;
  slice_.stack = owner.stack;
  slice_.provider = Text(kWindowsEvents);
  slice_.name = Text(name);
  slice_.category = category;
  slice_.fields.clear();
  for (const Field& field : fields) {
    const auto* text = std::get_if<StringIndex>(&field.value);
    if (text == nullptr || text->valid()) slice_.fields.push_back({Text(field.key), field.value});
  }
  markers_.Add(time, slice_);
}

void SystemEvents::AddEvent(const Metric& metric, TimeNs time, Owner owner, uint64_t value,
                            StringIndex subject) {
  constexpr uint64_t kLargestValue = uint64_t{1} << 48;
  const StackEventTypeIndex type =
      trace_.stack_event_types.Intern({Text(metric.name), metric.unit, Text(metric.subject)});
  // An operation may have begun before the trace.
  trace_.stack_events.push_back({.time = std::max<TimeNs>(time, 0),
                                 .type = type,
                                 .thread = owner.thread,
                                 .stack = owner.stack,
                                 .subject = subject,
                                 .value = static_cast<int64_t>(std::min(value, kLargestValue))});
}

bool SystemEvents::IsWhole(const ByteReader& reader, std::string_view kind) {
  if (!reader.ok()) trace_.problems.Add(kMalformedRecords, 1, kind);
  return reader.ok();
}

ThreadIndex SystemEvents::ThreadAt(TimeNs time, uint32_t pid, uint32_t tid) {
  if (tid != kNoId) return processes_.ThreadAt(time, ToOsId(pid), ToOsId(tid));
  const ProcessIndex process = ProcessAt(time, pid);
  ThreadIndex& thread = unknown_threads_[process];
  if (!thread.valid())
    thread = trace_.threads.Add({.process = process, .name = Text("any thread")});
  return thread;
}

}  // namespace tracelode::etl
