#pragma once

#include <cstdint>
#include <optional>

#include "trace/model/trace.h"

namespace tracelode {

// Why a thread left the CPU.
enum class LeaveState : uint8_t { kBlocked, kPreempted, kExited };

struct Wakeup {
  TimeNs time = 0;
  ThreadIndex waker;
  StackIndex stack;
  bool by_interrupt = false;
};

// Builds the wait table from scheduler events, which must come in time order.
class WaitTracker {
 public:
  explicit WaitTracker(Trace& trace) : trace_(trace) {}

  void SwitchOut(TimeNs time, ThreadIndex thread, LeaveState state, StringIndex reason);
  void Wake(ThreadIndex thread, const Wakeup& wakeup);
  // `stack` is where the thread resumes, and so where it waited.
  void SwitchIn(TimeNs time, ThreadIndex thread, StackIndex stack);

  // `observed` is the stretch in which switches were recorded. Waits that reach beyond it are cut
  // there and marked as open.
  void Finish(TimeRange observed);

  // Waits left out because one of their two switches is missing.
  uint64_t unpaired_switches() const { return unpaired_switches_; }

 private:
  enum class Activity : uint8_t { kNotSeen, kRunning, kWaiting, kExited };

  struct ThreadState {
    Activity activity = Activity::kNotSeen;
    bool preempted = false;
    TimeNs left_at = kBeforeTrace;
    StringIndex reason;
    std::optional<Wakeup> wakeup;
  };

  void AddThreadsThatNeverRan(TimeRange observed);
  void AddWait(ThreadIndex thread, const ThreadState& state, TimeNs end, StackIndex stack,
               bool is_open);

  Trace& trace_;
  Table<ThreadIndex, ThreadState> states_;
  uint64_t unpaired_switches_ = 0;
};

}  // namespace tracelode
