#pragma once

#include <optional>

#include "record/linux/kernel/perf_events.h"
#include "record/linux/launch/own_process.h"
#include "record/linux/loop/cpu_stacks.h"
#include "record/linux/loop/source.h"
#include "record/linux/probe/call_ring_reader.h"
#include "record/linux/proc/wait_inspector.h"
#include "record/request.h"

namespace tracelode::record {

// The kernel's records, and what fills their gaps: timed calls, CPU clocks, and the stacks of
// waiting threads.
class KernelSource : public LeadingSource {
 public:
  // `origin` is the monotonic clock at the trace's start.
  KernelSource(const RecordRequest& request, PerfEvents& events, Trace& trace,
               perf::Session& session, uint64_t origin);

  void ExpectTimedCalls(CallRingReader ring) { call_ring_ = std::move(ring); }
  // Of the command's whole tree, once it has ended.
  void NoteCommandUsage(OsId pid, TimeNs cpu_time, uint64_t faults) {
    command_cpu_time_ = {pid, cpu_time};
    command_faults_ = faults;
  }
  // Null if CPU events use the trace's own tree.
  const StackTree* cpu_stacks() { return cpu_stacks_ ? &cpu_stacks_->tree() : nullptr; }

  void AddPollEntries(std::vector<pollfd>& entries) const override {
    events_.AddPollEntries(entries);
  }
  TimeNs TimeToNextVisit(TimeNs /*now*/) override { return events_.TimeToFill() * 2 / 5; }
  void Serve(std::span<const pollfd> entries) override;
  void Drain(TimeNs until, const AdvanceOthers& advance_others) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void Release(TimeNs named_until) override { session_.events().Release(named_until); }
  void PrepareSave(TimeNs now, LateChanges& changes) override;
  void ReportProblems(ProblemList& problems) override;
  const StackTree* PruneStacks() override;
  void StopSampling() override { events_.StopSampling(); }
  void Stop(TimeNs time) override;
  void Finish() override;

 private:
  void CheckCpuClocks(TimeNs time);
  void AddKernelFaults(TimeNs time);

  const RecordRequest& request_;
  PerfEvents& events_;
  perf::Session& session_;
  uint64_t origin_;
  std::optional<CpuStacks> cpu_stacks_;
  std::optional<WaitInspector> inspector_;
  std::optional<CallRingReader> call_ring_;
  CrowdWatch crowd_;
  std::optional<std::pair<OsId, TimeNs>> command_cpu_time_;
  uint64_t command_faults_ = 0;
  bool is_stopped_ = false;
};

}  // namespace tracelode::record
