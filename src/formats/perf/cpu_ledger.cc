#include "formats/perf/cpu_ledger.h"

#include <algorithm>
#include <utility>

#include "base/containers/mix_bits.h"
#include "formats/perf/perf_problems.h"

namespace tracelode::perf {
namespace {

constexpr uint16_t kUnknownCpu = UINT16_MAX;
// After so many, a thread's remainder matters little.
constexpr uint64_t kTicksOfShortThread = 8;
// How long a call's stack waits for a missed tick.
constexpr TimeNs kLifeOfCalls = 250 * kMillisecond;

CpuAccount::Timer& TimerOf(CpuAccount& account) {
  for (CpuAccount::Timer& timer : account.timers) {
    if (timer.cpu == account.cpu) return timer;
  }
  return account.timers.emplace_back(CpuAccount::Timer{.cpu = account.cpu});
}

void CountTick(CpuAccount& account) {
  ++account.ticks;
  std::erase_if(account.spares,
                [&](const CpuAccount::Candidate& spare) { return spare.cpu == account.cpu; });
}

}  // namespace

// Spare samples come by chance, so their number strays further from the time that they stand for.
CpuLedger::CpuLedger(Trace& trace, Tasks& tasks, EventQueue& events, const Sampling& sampling)
    : trace_(trace),
      tasks_(tasks),
      sampling_(sampling),
      samples_(trace, events, sampling.period),
      remainders_(trace, samples_, /*slack=*/sampling.has_cpu_timers ? 16 : 1),
      clocks_(samples_) {}

void CpuLedger::StartProcess(OsId pid) {
  if (ReadsClocks()) clocks_.Start(pid);
}

void CpuLedger::SwitchIn(TimeNs time, ThreadState& thread, uint16_t cpu) {
  // Both these only happen if a record was lost, or a thread was wrongly assumed to run.
  if (ThreadState* other = ThreadOn(cpu)) other->account.running_since.reset();
  if (thread.account.cpu == kUnknownCpu) thread.account = {};

  thread.account.running_since = thread.account.switched_in_at = time;
  thread.account.cpu = cpu;
  tid_on_cpu_[cpu] = thread.tid;
  has_any_run_ = true;
  if (ReadsClocks()) clocks_.NoteSwitch(thread.process->pid, {time, thread.index, cpu});
}

void CpuLedger::AssumeRunning(TimeNs time, ThreadState& thread) {
  if (thread.account.running_since) return;
  thread.account.running_since = time;
  thread.account.cpu = kUnknownCpu;
}

void CpuLedger::SwitchOut(TimeNs time, ThreadState& thread) {
  Advance(time, thread);
  thread.account.running_since.reset();
  if (thread.account.cpu == kUnknownCpu) thread.account.cpu = 0;
}

std::vector<CpuAccount::Timer> CpuLedger::TakeTimers(TimeNs time, ThreadState& thread) {
  Advance(time, thread);
  return std::exchange(thread.account.timers, {});
}

void CpuLedger::EndThread(TimeNs time, ThreadState& thread) {
  if (stopped_at_ != kAfterTrace) return;
  if (thread.account.ticks < kTicksOfShortThread) latest_short_thread_ = time;
  if (ReadsClocks())
    clocks_.NoteThreadEnd(thread.process->pid, {time - 1, thread.index, thread.account.cpu});
  CloseAccount(time, thread);
}

void CpuLedger::EndProcess(const ProcessState& process) {
  if (stopped_at_ == kAfterTrace) clocks_.NoteProcessEnd(process.pid, process.resident_bytes);
}

ThreadState* CpuLedger::ThreadOn(uint16_t cpu) {
  const auto tid = tid_on_cpu_.find(cpu);
  ThreadState* thread = tid == tid_on_cpu_.end() ? nullptr : tasks_.FindThread(tid->second);
  const bool is_there =
      thread != nullptr && thread->account.running_since && thread->account.cpu == cpu;
  return is_there ? thread : nullptr;
}

void CpuLedger::AddSample(TimeNs time, ThreadState& thread, uint16_t cpu) {
  ++timer_samples_;
  if (sampling_.is_by_cpu || thread.has_ended) return;
  const TimeNs period = sampling_.period;
  CpuAccount& account = thread.account;
  if (account.cpu == kUnknownCpu) {
    account.cpu = cpu;
    for (CpuAccount::Timer& timer : account.timers) timer.cpu = cpu;
    for (CpuAccount::MissedTick& tick : account.missed) tick.cpu = cpu;
    tid_on_cpu_[cpu] = thread.tid;
  }
  if (!account.running_since || account.cpu != cpu) SwitchIn(time, thread, cpu);
  Advance(time, thread, period / 2);
  CountTick(account);
  account.recent_samples.push_back(time);

  // A tick that seemed missed was only late. Timers drift, and the kernel may swap those of two
  // threads at a switch.
  CpuAccount::Timer& timer = TimerOf(account);
  timer.elapsed -= period;
  if (timer.elapsed < -period / 2 && !account.missed.empty()) {
    account.missed.pop_back();
    timer.elapsed += period;
  }
}

bool CpuLedger::DropsKernelSample(TimeNs time, ThreadState& thread) {
  constexpr TimeNs kLongestSwitch = 50'000;
  if (!ReadsClocks() || thread.has_ended || time - thread.account.switched_in_at >= kLongestSwitch)
    return false;
  // Its timer has run ahead of its switches, or they ahead of its process's clock.
  if (CpuAccount::Timer& timer = TimerOf(thread.account); timer.elapsed < -sampling_.period) {
    timer.elapsed += sampling_.period;
  } else if (!clocks_.ForgivePeriod(thread.process->pid)) {
    return false;
  }
  --timer_samples_;
  return true;
}

void CpuLedger::OfferSpareSample(TimeNs time, ThreadState& thread, uint16_t cpu,
                                 const StackMaker& make_stack) {
  if (thread.has_ended) {
    samples_.AddSpare({time, thread.index, cpu}, make_stack());
    if (!thread.process->has_ended) clocks_.AddRunTime(thread.process->pid, sampling_.period);
  } else if (thread.account.ticks < kTicksOfShortThread && ThreadOn(cpu) == &thread) {
    Advance(time, thread);
    thread.account.spares.push_back({{time, time}, cpu, make_stack()});
  }
}

void CpuLedger::AddCall(TimeRange call, TimeNs stands_for, ThreadState& thread,
                        const StackMaker& make_stack) {
  const TimeNs period = sampling_.period;
  CpuAccount& account = thread.account;
  Advance(call.end, thread);
  // Samples have the part that it spent in the library's own code.
  stands_for -= period * std::count_if(account.recent_samples.begin(), account.recent_samples.end(),
                                       [&](TimeNs time) { return call.Contains(time); });
  account.recent_samples.clear();
  // From a start of its own, or the calls of short threads would never count.
  TimeNs time_in_calls = account.time_in_calls.value_or(MixBits(thread.tid) % period);
  time_in_calls += std::max<TimeNs>(stands_for, 0);
  account.time_in_calls = time_in_calls % period;
  if (time_in_calls < period) return;

  const std::shared_ptr<PendingStack> stack = make_stack();
  // Only chance puts calls ahead of ticks, and never by much.
  constexpr size_t kMostAhead = 64;
  for (int64_t count = time_in_calls / period; count > 0; --count) {
    if (account.missed.empty() && account.calls.size() >= kMostAhead) break;
    if (account.missed.empty()) {
      account.calls.push_back({call, account.cpu, stack});
      continue;
    }
    const CpuAccount::MissedTick tick = account.missed.back();
    account.missed.pop_back();
    samples_.AddInCall({std::clamp(tick.time, call.begin, call.end), thread.index, tick.cpu},
                       stack);
  }
}

void CpuLedger::NoteSampleLoss(uint16_t cpu, TimeRange time) {
  losses_[cpu] = time;
}

void CpuLedger::ForgetSwitches() {
  tasks_.ForEachThread([&](ThreadState& thread) {
    thread.account.running_since.reset();
    // Its clock tells what the records do not.
    if (ReadsClocks()) clocks_.AddRunTime(thread.process->pid, 0);
  });
}

void CpuLedger::Settle(TimeNs now) {
  tasks_.ForEachThread([&](ThreadState& thread) {
    CpuAccount& account = thread.account;
    Advance(now, thread);
    const TimeNs settled = thread.OutOfCallsUntil(now);
    AddMissedTicks(settled, thread);
    std::erase_if(account.recent_samples, [&](TimeNs time) { return time < settled; });
    std::erase_if(account.calls, [&](const CpuAccount::Candidate& call) {
      return call.time.end < now - kLifeOfCalls;
    });
  });
}

void CpuLedger::CheckClocks(TimeNs now, const ClockReader& read_clock) {
  constexpr TimeNs kLongestSchedulerTick = 10 * kMillisecond;
  for (const OsId pid : clocks_.ActiveProcesses()) {
    const std::shared_ptr<ProcessState> process = tasks_.FindProcess(pid);
    const std::optional<ClockValue> clock =
        process && !process->tids.empty() ? read_clock(pid) : std::nullopt;
    if (!clock) continue;
    const auto threads = static_cast<int64_t>(process->tids.size());
    // The kernel brings a clock up to date at each switch and tick.
    TimeNs most_behind = 0;
    for (const OsId tid : process->tids) {
      const CpuAccount& account = tasks_.FindThread(tid)->account;
      if (!account.running_since) continue;
      most_behind += account.cpu == kUnknownCpu
                         ? kLongestSchedulerTick
                         : std::min(kLongestSchedulerTick, now - account.switched_in_at);
    }
    const int64_t most_running = std::min<int64_t>(threads, trace_.recording.cpu_count);
    clocks_.Check(pid,
                  {.cpu_time = clock->cpu_time,
                   .most_ahead = most_running * (clock->read_at - now),
                   .most_behind = most_behind},
                  {now - 1, tasks_.FindThread(process->tids.front())->index});
  }
}

void CpuLedger::Stop(TimeNs time) {
  tasks_.ForEachThread([&](ThreadState& thread) { CloseAccount(time, thread); });
  remainders_.Finish();
  stopped_at_ = time;
}

void CpuLedger::AddCommandTime(OsId pid, TimeNs cpu_time) {
  const auto counted = static_cast<TimeNs>(timer_samples_ + samples_.count()) * sampling_.period;
  const ThreadIndex thread = tasks_.Thread(pid, pid).index;
  const TimeNs end = std::min(trace_.threads[thread].lifetime.end, stopped_at_);
  clocks_.AddTimeOfEnds(cpu_time - counted, {end - 1, thread});
  has_any_run_ |= cpu_time > 0;
}

void CpuLedger::ReportProblems(ProblemList& problems) const {
  constexpr uint64_t kNotableCount = 20;
  constexpr uint64_t kSamplesForOneUnsampled = 5;
  const uint64_t total = timer_samples_ + samples_.count();
  if (stopped_at_ != kAfterTrace && has_any_run_ && total == samples_.stackless_count()) {
    problems.Add(kUnsampledCpuTime, std::max<uint64_t>(total, 1));
  } else if (samples_.unsampled_count() >
             std::max(kNotableCount, total / kSamplesForOneUnsampled)) {
    problems.Add(kUnsampledCpuTime, samples_.unsampled_count());
  }
}

void CpuLedger::Advance(TimeNs time, ThreadState& thread, TimeNs patience) {
  CpuAccount& account = thread.account;
  if (!account.running_since || time <= *account.running_since) return;
  TimeRange run = {*std::exchange(account.running_since, time), time};
  // A CPU's timer misses no thread, unless its buffer is full.
  if (sampling_.is_by_cpu) run = run.Intersect(LossOn(account.cpu));
  if (run.empty()) return;
  if (ReadsClocks()) clocks_.AddRunTime(thread.process->pid, run.end - run.begin);

  CpuAccount::Timer& timer = TimerOf(account);
  for (timer.elapsed += run.end - run.begin; timer.elapsed >= sampling_.period + patience;) {
    timer.elapsed -= sampling_.period;
    MissTick(std::clamp(run.end - timer.elapsed, run.begin, run.end - 1), thread);
  }
}

void CpuLedger::MissTick(TimeNs time, ThreadState& thread) {
  CpuAccount& account = thread.account;
  CountTick(account);
  if (account.calls.empty()) {
    const bool was_in_kernel = !sampling_.includes_kernel && !LossOn(account.cpu).Contains(time);
    account.missed.push_back({time, account.cpu, was_in_kernel});
    return;
  }
  const CpuAccount::Candidate& call = account.calls.front();
  samples_.AddInCall({call.time.begin, thread.index, call.cpu}, call.stack);
  account.calls.erase(account.calls.begin());
}

void CpuLedger::AddMissedTicks(TimeNs before, ThreadState& thread) {
  std::vector<CpuAccount::MissedTick>& missed = thread.account.missed;
  auto tick = missed.begin();
  for (; tick != missed.end() && tick->time < before; ++tick) {
    if (clocks_.ForgivePeriod(thread.process->pid)) continue;
    const uint16_t cpu = tick->cpu == kUnknownCpu ? 0 : tick->cpu;
    samples_.AddStackless({tick->time, thread.index, cpu}, tick->was_in_kernel);
  }
  missed.erase(missed.begin(), tick);
}

void CpuLedger::CloseAccount(TimeNs time, ThreadState& thread) {
  const std::optional<TimeNs> blocked_since =
      thread.wait ? std::optional(thread.wait->begin) : std::nullopt;
  SwitchOut(time, thread);
  AddMissedTicks(kAfterTrace, thread);
  const CpuAccount account = std::exchange(thread.account, {});
  TimeNs remainder = 0;
  for (const CpuAccount::Timer& timer : account.timers) remainder += timer.elapsed;
  if (remainder != 0)
    remainders_.Add({blocked_since.value_or(time) - 1, thread.index, account.cpu}, remainder,
                    account);
}

TimeRange CpuLedger::LossOn(uint16_t cpu) const {
  const auto loss = losses_.find(cpu);
  return loss == losses_.end() ? TimeRange{0, 0} : loss->second;
}

}  // namespace tracelode::perf
