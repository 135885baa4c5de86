#include "formats/perf/waits.h"

#include <algorithm>
#include <utility>

namespace tracelode::perf {

Waits::Waits(Trace& trace, EventQueue& events, bool are_kept)
    : events_(events),
      are_kept_(are_kept),
      blocked_reason_(trace.strings.Intern("Blocked")),
      preempted_reason_(trace.strings.Intern("Preempted")),
      new_thread_reason_(trace.strings.Intern("New")) {}

void Waits::BeginFirst(TimeNs time, ThreadState& thread) {
  thread.wait = {.begin = time, .is_preempted = true, .is_of_new_thread = true};
}

void Waits::Begin(TimeNs time, ThreadState& thread, bool is_preempted) {
  thread.wait = {.begin = time,
                 .is_preempted = is_preempted,
                 .stack = std::exchange(thread.switch_stack, nullptr)};
}

void Waits::End(TimeNs time, ThreadState& thread, bool outlasts_recording) {
  std::optional<OpenWait> open = std::exchange(thread.wait, std::nullopt);
  if (!open || time <= open->begin) return;
  if (open->inspected_at > time && !outlasts_recording) open->stack.reset();
  stackless_count_ += open->stack || open->is_of_new_thread || open->predates_recording ? 0 : 1;
  StringIndex reason = open->is_preempted ? preempted_reason_ : blocked_reason_;
  if (open->is_of_new_thread) reason = new_thread_reason_;
  // No record says when a blocked thread became runnable.
  const Wait wait = {.begin = open->begin,
                     .ready = open->is_preempted ? open->begin : time,
                     .end = time,
                     .thread = thread.index,
                     .reason = reason,
                     .flags = {.is_open = outlasts_recording || open->predates_recording,
                               .predates_recording = open->predates_recording}};
  thread.held_waits.emplace_back(wait, std::move(open->stack));
  if (!thread.process->has_call_probe) Release(kAfterTrace, thread);
}

TimeNs Waits::AddCall(TimeRange call, ThreadState& thread, const StackMaker& make_stack) {
  TimeNs waited = 0;
  for (auto& [wait, stack] : thread.held_waits) {
    // By its middle, since the call's times come from another clock.
    if (!call.Contains(wait.begin + (wait.end - wait.begin) / 2)) continue;
    waited += wait.end - wait.begin;
    if (are_kept_) stack = make_stack();
  }
  Release(kAfterTrace, thread);
  return waited;
}

void Waits::Release(TimeNs time, ThreadState& thread) {
  auto held = thread.held_waits.begin();
  for (; held != thread.held_waits.end() && held->first.end < time; ++held) {
    if (are_kept_) events_.Add(held->first, std::move(held->second));
  }
  thread.held_waits.erase(thread.held_waits.begin(), held);
}

}  // namespace tracelode::perf
