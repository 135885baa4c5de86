#include "formats/perf/counted_events.h"

#include <utility>

#include "trace/code/jit_frames.h"

namespace tracelode::perf {

StackEventTypeIndex CountedEvents::Declare(const EventLayout& layout) {
  return trace_.stack_event_types.Intern(
      {trace_.strings.Intern(layout.counted_as()), layout.unit()});
}

void CountedEvents::Add(TimeNs time, const EventLayout& layout, const SampleRecord& sample,
                        ThreadIndex thread, std::shared_ptr<PendingStack> stack) {
  const StackEvent event = {
      .time = time, .type = Declare(layout), .thread = thread, .value = layout.CountOf(sample)};
  sampled_.GrowTo(event.type) += event.value;
  queue_.Add(event, std::move(stack));
}

void CountedEvents::AddRemainder(TimeNs time, const EventLayout& layout, uint64_t total) {
  const StackEventTypeIndex type = Declare(layout);
  const uint64_t sampled = std::exchange(sampled_.GrowTo(type), total);
  if (total <= sampled) return;
  // The kernel's count does not say whose they were.
  const StringIndex name = trace_.strings.Intern("any process");
  const ThreadIndex thread =
      trace_.threads.Add({.process = trace_.processes.Add({.name = name}), .name = name});
  const FrameIndex frame =
      InternJitFrame({.function = kUnsampledTime, .kind = CodeKind::kUnknown}, trace_);
  queue_.Add(StackEvent{.time = time,
                        .type = type,
                        .thread = thread,
                        .value = static_cast<int64_t>(total - sampled)},
             std::make_shared<PendingStack>(PendingStack{.entries = {{.frame = frame}}}));
}

}  // namespace tracelode::perf
