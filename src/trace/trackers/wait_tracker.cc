#include "trace/trackers/wait_tracker.h"

#include <algorithm>

namespace tracelode {

void WaitTracker::SwitchOut(TimeNs time, ThreadIndex thread, LeaveState state, StringIndex reason) {
  ThreadState& known = states_.GrowTo(thread);
  if (known.activity == Activity::kWaiting) ++unpaired_switches_;
  // Another CPU can wake a thread that has decided to wait but not yet left.
  if (known.activity == Activity::kWaiting || state != LeaveState::kBlocked) known.wakeup.reset();
  known.activity = state == LeaveState::kExited ? Activity::kExited : Activity::kWaiting;
  known.preempted = state == LeaveState::kPreempted;
  known.left_at = time;
  known.reason = reason;
}

void WaitTracker::Wake(ThreadIndex thread, const Wakeup& wakeup) {
  ThreadState& known = states_.GrowTo(thread);
  // A thread whose stack was paged out is readied twice. The first one ended its wait.
  const bool already_woken =
      known.activity == Activity::kWaiting && known.wakeup && known.wakeup->time >= known.left_at;
  if (!already_woken) known.wakeup = wakeup;
}

void WaitTracker::SwitchIn(TimeNs time, ThreadIndex thread, StackIndex stack) {
  ThreadState& known = states_.GrowTo(thread);
  if (known.activity == Activity::kWaiting) {
    AddWait(thread, known, time, stack, /*is_open=*/false);
  } else if (known.activity != Activity::kNotSeen) {
    ++unpaired_switches_;
  } else if (trace_.threads[thread].lifetime.begin == kBeforeTrace) {
    AddWait(thread, known, time, stack, /*is_open=*/true);
  } else if (known.wakeup) {
    // A new thread has only been runnable.
    known.left_at = known.wakeup->time;
    AddWait(thread, known, time, stack, /*is_open=*/false);
  }
  known = {.activity = Activity::kRunning};
}

void WaitTracker::Finish(TimeRange observed) {
  if (observed.end < observed.begin) return;
  AddThreadsThatNeverRan(observed);
  for (const ThreadIndex thread : states_.indexes()) {
    const ThreadState& known = states_[thread];
    const TimeNs end = std::min(observed.end, trace_.threads[thread].lifetime.end);
    if (known.activity == Activity::kWaiting && end > known.left_at) {
      AddWait(thread, known, end, StackIndex(), /*is_open=*/true);
    }
  }
  WaitTable& waits = trace_.waits;
  for (size_t row = 0; row < waits.size(); ++row) {
    waits.begin[row] = std::max(waits.begin[row], observed.begin);
    waits.ready[row] = std::max(waits.ready[row], observed.begin);
  }
}

// A thread that hangs or starves throughout is in no switch at all.
void WaitTracker::AddThreadsThatNeverRan(TimeRange observed) {
  Table<ThreadIndex, bool> has_run(trace_.threads.size());
  for (const ThreadIndex thread : trace_.samples.thread) has_run[thread] = true;
  for (const ThreadIndex waker : trace_.waits.waker) {
    if (waker.valid()) has_run[waker] = true;
  }
  for (const ThreadIndex index : trace_.threads.indexes()) {
    const Thread& thread = trace_.threads[index];
    ThreadState& known = states_.GrowTo(index);
    // Tid 0 is the idle thread. One that ended must have run to do so.
    const bool has_ended =
        std::min(thread.lifetime.end, trace_.processes[thread.process].lifetime.end) < observed.end;
    if (known.activity != Activity::kNotSeen || has_run[index] || thread.tid <= 0 || has_ended)
      continue;
    known.activity = Activity::kWaiting;
    known.left_at = thread.lifetime.begin;
  }
}

void WaitTracker::AddWait(ThreadIndex thread, const ThreadState& state, TimeNs end,
                          StackIndex stack, bool is_open) {
  // Without a wake-up, the moment at which a blocked thread became runnable is unknown.
  const Wakeup wakeup = state.wakeup.value_or(Wakeup{.time = end});
  const TimeNs ready =
      state.preempted ? state.left_at : std::clamp(wakeup.time, state.left_at, end);
  trace_.waits.Add({.begin = state.left_at,
                    .ready = ready,
                    .end = end,
                    .thread = thread,
                    .stack = stack,
                    .reason = state.reason,
                    .waker = wakeup.waker,
                    .waker_stack = wakeup.stack,
                    .flags = {.is_open = is_open,
                              .woken_by_interrupt = wakeup.by_interrupt,
                              .predates_recording = state.left_at == kBeforeTrace}});
}

}  // namespace tracelode
