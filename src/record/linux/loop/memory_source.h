#pragma once

#include <optional>

#include "record/linux/loop/source.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/probe/probe_service.h"
#include "record/linux/proc/memory_poller.h"
#include "record/linux/proc/region_checker.h"

namespace tracelode::record {

// All that a recording learns of memory, but for what runtimes report.
class MemorySource : public Source {
 public:
  MemorySource(Trace& trace, perf::Session& session, uint64_t origin)
      : trace_(trace), session_(session), origin_(origin), heaps_(trace), poller_(trace, origin) {
    if (session.calls() != nullptr)
      checker_.emplace(trace, session.tasks(), *session.calls(), origin);
  }

  void ExpectProbes(Descriptor listener, const ProbeSettings& settings);
  HeapTracker& heaps() { return heaps_; }
  // See ProbeService.
  void ReleaseProcess(ProcessIndex process, TimeNs time);
  // See ProbeService::Exempt().
  void ExemptFromProbe(OsId pid) {
    if (probes_) probes_->Exempt(pid);
  }
  void ExpectFirefox() {
    if (probes_) probes_->ExpectFirefox();
  }
  void NoteRelaunch(OsId pid) {
    if (probes_) probes_->NoteRelaunch(pid);
  }
  void NoteShutdown(ProcessIndex process, TimeNs time);

  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  TimeNs TimeToNextVisit(TimeNs now) override;
  void BeforeDrain() override;
  void Advance(TimeNs time) override;
  void Release(TimeNs named_until) override;
  bool IsFull() const override;
  void PrepareSave(TimeNs now, LateChanges& changes) override;
  void ReportProblems(ProblemList& problems) override;
  void PrepareStop() override;
  // What a program frees while it is being ended is not part of the recording.
  void Stop(TimeNs time) override;

 private:
  Trace& trace_;
  perf::Session& session_;
  uint64_t origin_;
  bool is_stopped_ = false;
  HeapTracker heaps_;
  MemoryPoller poller_;
  std::optional<ProbeService> probes_;
  std::optional<RegionChecker> checker_;
};

}  // namespace tracelode::record
