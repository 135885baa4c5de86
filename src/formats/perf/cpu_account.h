#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trace/model/events.h"

namespace tracelode::perf {

struct PendingStack;

// What CpuLedger knows of one thread.
struct CpuAccount {
  // The kernel gives a thread a sampling timer on each CPU, which runs only while it is there.
  struct Timer {
    uint16_t cpu = 0;
    TimeNs elapsed = 0;  // Since its last tick.
  };
  // A tick that gave no sample.
  struct MissedTick {
    TimeNs time = 0;
    uint16_t cpu = 0;
    bool was_in_kernel = false;
  };
  // A stack that stands for one period.
  struct Candidate {
    TimeRange time;
    uint16_t cpu = 0;
    std::shared_ptr<PendingStack> stack;
  };

  std::optional<TimeNs> running_since;  // Its timers have been advanced up to then.
  TimeNs switched_in_at = 0;
  uint16_t cpu = 0;
  uint64_t ticks = 0;
  std::vector<Timer> timers;
  std::vector<TimeNs> recent_samples;
  std::vector<MissedTick> missed;  // The oldest first.

  // From timed calls: those that no missed tick has matched yet, and the time towards the next.
  std::vector<Candidate> calls;
  std::optional<TimeNs> time_in_calls;
  // From the CPUs' own timers, since the thread's last tick on each.
  std::vector<Candidate> spares;
};

}  // namespace tracelode::perf
