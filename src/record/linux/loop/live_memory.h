#pragma once

#include <optional>

#include "record/linux/loop/node_tasks.h"
#include "record/linux/probe/probe_service.h"
#include "record/linux/proc/memory_poller.h"
#include "record/linux/proc/region_checker.h"
#include "record/runtimes/node/node_heaps.h"

namespace tracelode::record {

// All that a recording learns of memory, but for what browsers report.
class LiveMemory {
 public:
  LiveMemory(Trace& trace, perf::Session& session, uint64_t origin)
      : trace_(trace), session_(session), origin_(origin), heaps_(trace), poller_(trace, origin) {
    if (session.calls() != nullptr)
      checker_.emplace(trace, session.tasks(), *session.calls(), origin);
  }

  void ExpectProbes(Descriptor listener, const ProbeSettings& settings);
  void ExpectNode(const std::string& folder, uint64_t interval, NodeTasks& tasks);

  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process);
  void OnProcessEnd(const perf::ProcessState& process);

  // See ProbeService.
  void BeforeDrain();
  void Advance(TimeNs time);
  void Release(ProcessIndex process, TimeNs time);
  TimeNs TimeToNextVisit(TimeNs now);
  // `named_until` is how far the names of generated code have had time to arrive.
  void DoChores(TimeNs named_until);
  // Whether enough has gathered to be worth saving early.
  bool IsFull() const;
  void PrepareSave(TimeNs now);
  void ReportProblems(ProblemList& problems);
  // Call it before the last drain.
  void PrepareStop();
  // What a program frees while it is being ended is not part of the recording.
  void Stop(TimeNs time);

  HeapTracker& heaps() { return heaps_; }
  // Null unless Node is expected.
  NodeHeaps* node_heaps() { return node_heaps_ ? &*node_heaps_ : nullptr; }

 private:
  Trace& trace_;
  perf::Session& session_;
  uint64_t origin_;
  bool is_stopped_ = false;
  HeapTracker heaps_;
  MemoryPoller poller_;
  std::optional<ProbeService> probes_;
  std::optional<NodeHeaps> node_heaps_;
  std::optional<RegionChecker> checker_;
};

}  // namespace tracelode::record
