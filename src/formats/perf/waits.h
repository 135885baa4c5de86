#pragma once

#include "formats/perf/event_queue.h"
#include "formats/perf/tasks.h"

namespace tracelode::perf {

// Turns context switches into waits. A wait has its own stack or none: that of the switch, of the
// timed call that it is part of, or one read from the thread's memory.
class Waits {
 public:
  // Unless `are_kept`, they only serve to tell how long a call was on a CPU.
  Waits(Trace& trace, EventQueue& events, bool are_kept);

  // It is runnable until its first turn.
  static void BeginFirst(TimeNs time, ThreadState& thread);
  static void Begin(TimeNs time, ThreadState& thread, bool is_preempted);
  void End(TimeNs time, ThreadState& thread, bool outlasts_recording);

  // Gives the waits inside a call that has just returned its stack. Returns their length.
  TimeNs AddCall(TimeRange call, ThreadState& thread, const StackMaker& make_stack);
  // Passes on the thread's held waits that ended before `time`.
  void Release(TimeNs time, ThreadState& thread);

  // Of those that began with a switch.
  uint64_t stackless_count() const { return stackless_count_; }

 private:
  EventQueue& events_;
  bool are_kept_;
  StringIndex blocked_reason_;
  StringIndex preempted_reason_;
  StringIndex new_thread_reason_;
  uint64_t stackless_count_ = 0;
};

}  // namespace tracelode::perf
