#include "formats/perf/counted_events.h"

#include <utility>

namespace tracelode::perf {

void CountedEvents::AddSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                              Bytes record) {
  if (layout.counted_as().empty() && header_.events().size() == 1) return;
  const std::optional<SampleRecord> sample = layout.ParseSample(record);
  if (!sample) return;
  std::shared_ptr<PendingStack> stack;
  const auto add = [&](const EventLayout& event, int64_t value) {
    if (event.counted_as().empty() || value == 0) return;
    const ThreadState& thread = session_.tasks().Thread(origin.pid, origin.tid);
    if (!stack) stack = session_.stacks().FromSample(time, *thread.process, layout, *sample);
    session_.events().Add(
        StackEvent{.time = time, .type = TypeOf(event), .thread = thread.index, .value = value},
        stack);
  };

  add(layout, layout.CountOf(*sample));
  layout.ForEachGroupMember(*sample, [&](uint64_t id, uint64_t total) {
    constexpr uint64_t kLargestStep = uint64_t{1} << 40;
    const EventLayout* member = header_.EventWithId(id);
    if (member == nullptr) return;
    uint64_t& before = member_totals_[{id, layout.is_inherited() ? origin.tid : kUnknownOsId}];
    // A lower total is that of a new thread with the same id.
    const uint64_t step = total >= before ? total - before : total;
    before = total;
    add(*member, static_cast<int64_t>(std::min(step, kLargestStep)));
  });
}

void CountedEvents::Finish() {
  for (const EventLayout& event : header_.events()) {
    // perf adds one of that name for the records of processes and mappings.
    if (!event.counted_as().empty() && !event.counted_as().starts_with("dummy")) TypeOf(event);
  }
}

StackEventTypeIndex CountedEvents::TypeOf(const EventLayout& layout) {
  return trace_.stack_event_types.Intern(
      {trace_.strings.Intern(layout.counted_as()), layout.unit()});
}

}  // namespace tracelode::perf
