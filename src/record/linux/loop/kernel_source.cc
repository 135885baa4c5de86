#include "record/linux/loop/kernel_source.h"

#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kLostCallStacks = {
    "lost_call_stacks",
    "Times that the call probe's buffer overflowed, because the recorder fell behind",
    "The time of those calls counts as [kernel], and their waits as [no stack]. Record on a less "
    "busy machine, or as root."};

}  // namespace

KernelSource::KernelSource(const RecordRequest& request, PerfEvents& events, Trace& trace,
                           perf::Session& session, uint64_t origin)
    : request_(request), events_(events), session_(session), origin_(origin) {
  // A Gecko profile is matched against the samples in the trace's own tree.
  if (!request.runs_gecko_profiler) session.events().BeginStacks(cpu_stacks_.emplace(trace).tree());
  if (request.has_waits) inspector_.emplace(session, origin);
  if (crowd_.may_be_crowded()) events_.AllowShortCopies();
  events_.SetCpuTimers(true);
}

void KernelSource::Serve(std::span<const pollfd> /*entries*/) {
  if (!is_stopped_) events_.SetShortCopies(crowd_.IsCrowded());
}

void KernelSource::Drain(TimeNs until, const AdvanceOthers& advance_others) {
  CallRingReader* calls = call_ring_ && !is_stopped_ ? &*call_ring_ : nullptr;
  if (calls != nullptr) calls->Read(origin_);
  const auto take = [&](const perf::EventLayout& layout, const perf::RecordOrigin& origin,
                        Bytes record) {
    const uint32_t type = LoadOrZero<perf::RecordHeader>(record, 0).type;
    const bool is_activity =
        type == perf::kSample || type == perf::kSwitch || type == perf::kSwitchCpuWide;
    if (is_stopped_ && (is_activity || layout.role() == perf::EventRole::kFault)) return;
    const TimeNs time = TimeSince(origin_, origin.time);
    if (calls != nullptr) calls->Advance(time, session_);
    if (!is_activity) advance_others(time);
    session_.Handle(time, layout, origin, record);
  };
  const auto on_overflow = [&](perf::EventRole role, uint16_t cpu, uint64_t time) {
    if (role == perf::EventRole::kOther) session_.ForgetSwitches();
    if (role == perf::EventRole::kTime)
      session_.ledger()->NoteSampleLoss(cpu, {TimeSince(origin_, time), until});
  };
  events_.Drain(origin_ + until, take, on_overflow);
  if (calls != nullptr) calls->Advance(until, session_);
}

void KernelSource::Poll(TimeNs now, bool is_slow_poll) {
  constexpr TimeNs kLifeOfCpuTimers = 2 * kSecond;
  if (is_stopped_) return;
  if (perf::CpuLedger* ledger = session_.ledger()) {
    session_.Settle(now);
    if (is_slow_poll || ledger->includes_kernel()) CheckCpuClocks(now);
    events_.SetCpuTimers(now - ledger->latest_short_thread() < kLifeOfCpuTimers);
  }
  if (perf::PageFaults* faults = session_.faults()) faults->Flush(now);
  if (inspector_) inspector_->InspectLongWaits(now);
}

void KernelSource::PrepareSave(TimeNs /*now*/, LateChanges& changes) {
  changes.stacks = session_.events().TakeCorrections();
}

void KernelSource::ReportProblems(ProblemList& problems) {
  session_.ReportProblems(problems);
  if (call_ring_) problems.Add(kLostCallStacks, call_ring_->overflows());
}

const StackTree* KernelSource::PruneStacks() {
  if (!cpu_stacks_ || !cpu_stacks_->Prune()) return nullptr;
  session_.events().BeginStacks(cpu_stacks_->tree());
  return &cpu_stacks_->tree();
}

void KernelSource::Stop(TimeNs time) {
  is_stopped_ = true;
  session_.EndMarkers(time);
  if (call_ring_) call_ring_->Close();
  session_.Settle(time);
  CheckCpuClocks(time);
  if (inspector_) inspector_->InspectAllWaits();
  session_.Stop(time);
  events_.ForEachUntoldLoss([&](perf::EventRole role, uint64_t count) {
    if (role == perf::EventRole::kFault) session_.CountLoss(time, role, count);
  });
  if (perf::PageFaults* faults = session_.faults()) {
    faults->Flush(time);
    AddKernelFaults(time);
  }
  if (command_cpu_time_ && session_.ledger() != nullptr)
    session_.ledger()->AddCommandTime(command_cpu_time_->first, command_cpu_time_->second);
}

void KernelSource::Finish() {
  session_.events().Finish();
  events_.ForEachUntoldLoss([&](perf::EventRole role, uint64_t count) {
    if (role != perf::EventRole::kFault) session_.CountLoss(kAfterTrace, role, count);
  });
}

// Without privileges, no event reports the faults that the kernel takes for a program, as when
// read() fills a fresh buffer. They have no time, so a part of the recording cannot have its share.
void KernelSource::AddKernelFaults(TimeNs time) {
  // The command's count begins before its exec.
  constexpr uint64_t kFaultsOfLaunch = 300;
  const uint64_t seen = session_.faults()->total();
  if (!request_.kept_time && command_faults_ > seen + kFaultsOfLaunch)
    session_.faults()->AddUnplaced(time, command_faults_ - seen, kKernelTime, CodeKind::kKernel);
}

void KernelSource::CheckCpuClocks(TimeNs time) {
  if (session_.ledger() == nullptr) return;
  session_.ledger()->CheckClocks(time, [&](OsId pid) -> std::optional<perf::CpuLedger::ClockValue> {
    const std::optional<TimeNs> cpu_time = CpuTimeOf(pid);
    if (!cpu_time) return std::nullopt;
    return perf::CpuLedger::ClockValue{*cpu_time, TimeSince(origin_, ReadClock(CLOCK_MONOTONIC))};
  });
}

}  // namespace tracelode::record
