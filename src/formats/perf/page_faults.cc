#include "formats/perf/page_faults.h"

#include <utility>

#include "base/containers/fingerprint.h"
#include "trace/code/jit_frames.h"

namespace tracelode::perf {

PageFaults::PageFaults(Trace& trace, EventQueue& queue)
    : trace_(trace),
      queue_(queue),
      type_(trace.stack_event_types.Intern({trace.strings.Intern(kPageFaults)})) {}

void PageFaults::AddFault(TimeNs time, ThreadIndex thread, const SampleRecord& sample,
                          const StackMaker& make_stack) {
  // A burst has a million faults a second, and one event stands for those that are this close.
  constexpr TimeNs kLongestEvent = kMillisecond / 4;
  ++total_;
  Origin& origin = OriginOf(thread, sample);
  if (!origin.chain) origin.chain = make_stack();
  if (origin.waiting.empty() || time - origin.waiting.back().time > kLongestEvent)
    origin.waiting.push_back({.time = time, .type = type_, .thread = thread});
  ++origin.waiting.back().value;
}

void PageFaults::AddStackCopy(ThreadIndex thread, const SampleRecord& sample,
                              std::shared_ptr<PendingStack> stack) {
  Origin& origin = OriginOf(thread, sample);
  origin.latest_copy = std::move(stack);
  Release(origin);
}

void PageFaults::Flush(TimeNs now) {
  // Another library may come to the same addresses.
  constexpr TimeNs kLifeOfCopy = kSecond;
  for (auto entry = origins_.begin(); entry != origins_.end();) {
    Origin& origin = entry->second;
    Release(origin);
    origin.chain.reset();
    const std::shared_ptr<PendingStack>& copy = origin.latest_copy;
    const bool is_of_use = copy && now < std::min(copy->time + kLifeOfCopy, copy->NamedUntil());
    entry = is_of_use ? std::next(entry) : origins_.erase(entry);
  }
}

void PageFaults::AddUnplaced(TimeNs time, uint64_t count, std::string_view frame_name,
                             CodeKind kind) {
  if (!unknown_thread_.valid()) {
    const StringIndex name = trace_.strings.Intern("any process");
    unknown_thread_ =
        trace_.threads.Add({.process = trace_.processes.Add({.name = name}), .name = name});
  }
  total_ += count;
  const FrameIndex frame = InternJitFrame({.function = frame_name, .kind = kind}, trace_);
  queue_.Add(StackEvent{.time = time,
                        .type = type_,
                        .thread = unknown_thread_,
                        .value = static_cast<int64_t>(count)},
             std::make_shared<PendingStack>(PendingStack{.entries = {{.frame = frame}}}));
}

PageFaults::Origin& PageFaults::OriginOf(ThreadIndex thread, const SampleRecord& sample) {
  return origins_[{thread, FingerprintOf(sample.chain).low}];
}

void PageFaults::Release(Origin& origin) {
  for (const StackEvent& event : origin.waiting)
    queue_.Add(event, origin.latest_copy ? origin.latest_copy : origin.chain);
  origin.waiting.clear();
}

}  // namespace tracelode::perf
