#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "record/linux/os/descriptor.h"
#include "record/linux/probe/probed_process.h"
#include "record/linux/probe/ring_inbox.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Has the command and its children preload the probe, and returns the socket that they report to.
// Throws an Error if the probe is not installed.
Descriptor PreloadProbe(Launch& launch, const ProbeSettings& settings, bool is_for_other_user);

// Takes the rings of all probed processes, and keeps them in step with the kernel's records.
class ProbeService {
 public:
  ProbeService(Descriptor listener, const ProbeContext& context)
      : inbox_(std::move(listener)), context_(context) {}

  // Call it before each drain: a process that has ended by then has handed its ring over.
  void Accept();
  // Call it before each record that changes a process, and after each drain.
  void Advance(TimeNs time);
  void Release(TimeNs time);
  void Release(ProcessIndex process, TimeNs time);
  TimeNs TimeToNextVisit(TimeNs now) { return pace_.TimeToNextVisit(now); }

  // Its heaps and those of its descendants are seen by other means.
  void Exempt(OsId pid) { exempt_pids_.insert(pid); }
  // Its program is run anew before main(), and so need not have connected.
  void NoteRelaunch(OsId pid);
  void ExpectFirefox() { context_.settings.is_firefox = true; }
  void OnProcessStart(const perf::ProcessState& process);
  void OnProcessEnd(const perf::ProcessState& process);
  // For a runtime that frees its heap before it calls exit().
  void NoteShutdown(ProcessIndex process, TimeNs time);
  // Ends all at `time`, and tells the probes to stop.
  void Finish(TimeNs time);

  // Counts a problem if the process has no probe that reports its virtual memory.
  void ExpectCallsOf(ProcessIndex process);
  const ProblemList& CollectProblems();

 private:
  struct Arrival {
    OsId pid = kUnknownOsId;
    ProbeRing ring;
  };

  void Admit(Arrival& arrival);
  void CountUnprobed(ProcessIndex process);

  RingInbox inbox_;
  ProbeContext context_;
  std::list<Arrival> arrivals_;
  std::map<ProcessIndex, ProbedProcess> processes_;
  std::map<ProcessIndex, TimeNs> awaited_;  // Programs that have started and not reported.
  HashSet<ProcessIndex> accounted_;  // Those with a probe, and those counted for lacking one.
  RingPace pace_;
  std::set<OsId> exempt_pids_;
  std::vector<std::shared_ptr<perf::ProcessState>> own_allocators_;  // Not yet reported.
  ProblemList problems_;
};

}  // namespace tracelode::record
