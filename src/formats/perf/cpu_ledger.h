#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "formats/perf/inferred_samples.h"
#include "formats/perf/process_clocks.h"
#include "formats/perf/tasks.h"
#include "formats/perf/thread_remainders.h"

namespace tracelode::perf {

// How a recording takes its samples.
struct Sampling {
  TimeNs period = 0;
  bool includes_kernel = false;
  bool is_by_cpu = false;       // Each CPU has a timer, and no thread has.
  bool has_cpu_timers = false;  // They run beside the threads' timers.
};

// Makes the samples add up to the CPU time that was used. From the switch records it follows each
// thread's timers, and so knows the ticks that gave no sample: for an ordinary user, those that
// fell in the kernel. Timed calls give stacks for as many of them as the calls' own time accounts
// for. It takes events in time order.
class CpuLedger {
 public:
  CpuLedger(Trace& trace, Tasks& tasks, EventQueue& events, const Sampling& sampling);

  // A process that was forked, or launched.
  void StartProcess(OsId pid);
  void SwitchIn(TimeNs time, ThreadState& thread, uint16_t cpu);
  // For a thread that was runnable when it was attached.
  void AssumeRunning(TimeNs time, ThreadState& thread);
  void SwitchOut(TimeNs time, ThreadState& thread);
  // A thread keeps its timers when it runs another program, but gets another ThreadState.
  std::vector<CpuAccount::Timer> TakeTimers(TimeNs time, ThreadState& thread);
  void EndThread(TimeNs time, ThreadState& thread);
  void EndProcess(const ProcessState& process);
  // Null if no recorded thread is known to be there.
  ThreadState* ThreadOn(uint16_t cpu);

  // The thread's own timer has given a sample.
  void AddSample(TimeNs time, ThreadState& thread, uint16_t cpu);
  bool includes_kernel() const { return sampling_.includes_kernel; }
  // Takes back one that was just added. A thread's timer also runs while the kernel records its
  // switches, which the thread's clock may charge to the idle task.
  bool DropsKernelSample(TimeNs time, ThreadState& thread);
  // A CPU's timer has. It counts if no tick of the thread's own follows.
  void OfferSpareSample(TimeNs time, ThreadState& thread, uint16_t cpu,
                        const StackMaker& make_stack);
  // `stands_for` is the time on a CPU that the call represents.
  void AddCall(TimeRange call, TimeNs stands_for, ThreadState& thread,
               const StackMaker& make_stack);

  // The buffer of that CPU's samples was full.
  void NoteSampleLoss(uint16_t cpu, TimeRange time);
  // Switch records were lost, so nobody is known to run.
  void ForgetSwitches();

  // Adds the samples that no call can name any more.
  void Settle(TimeNs now);
  struct ClockValue {
    TimeNs cpu_time = 0;
    TimeNs read_at = 0;
  };
  using ClockReader = std::function<std::optional<ClockValue>(OsId pid)>;
  // Call it just after Settle().
  void CheckClocks(TimeNs now, const ClockReader& read_clock);
  void Stop(TimeNs time);
  // After Stop(): the launched command and the children that it waited for have used this in all.
  void AddCommandTime(OsId pid, TimeNs cpu_time);

  // When a thread last ended that had run for only a few periods.
  TimeNs latest_short_thread() const { return latest_short_thread_; }
  InferredSamples& samples() { return samples_; }
  void ReportProblems(ProblemList& problems) const;

 private:
  // Runs its timer up to `time`. It misses a tick for each period beyond `patience`.
  void Advance(TimeNs time, ThreadState& thread, TimeNs patience = 0);
  void MissTick(TimeNs time, ThreadState& thread);
  void AddMissedTicks(TimeNs before, ThreadState& thread);
  void CloseAccount(TimeNs time, ThreadState& thread);
  TimeRange LossOn(uint16_t cpu) const;
  bool ReadsClocks() const { return !sampling_.is_by_cpu; }

  Trace& trace_;
  Tasks& tasks_;
  Sampling sampling_;
  InferredSamples samples_;
  ThreadRemainders remainders_;
  ProcessClocks clocks_;
  HashMap<uint16_t, OsId> tid_on_cpu_;
  HashMap<uint16_t, TimeRange> losses_;
  TimeNs latest_short_thread_ = 0;
  TimeNs stopped_at_ = kAfterTrace;
  uint64_t timer_samples_ = 0;
  bool has_any_run_ = false;
};

}  // namespace tracelode::perf
