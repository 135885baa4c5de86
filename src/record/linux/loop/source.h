#pragma once

#include <poll.h>

#include <functional>
#include <span>
#include <vector>

#include "formats/perf/session.h"
#include "trace/model/late_changes.h"

namespace tracelode::record {

// Something that a recording takes data from. At each stage, the loop calls all sources in the
// order of its list. The observer's methods tell them what the kernel's records say of processes.
class Source : public perf::SessionObserver {
 public:
  // When to wake. Serve() gets this source's entries after each waking, once the drain is done.
  virtual void AddPollEntries(std::vector<pollfd>& /*entries*/) const {}
  virtual TimeNs TimeToNextVisit(TimeNs /*now*/) { return kSecond; }
  virtual void Serve(std::span<const pollfd> /*entries*/) {}

  // A drain merges the sources' events in time order. Advance() passes on those up to `time`. It
  // comes before each record of the kernel that changes a process, and after the last.
  virtual void BeforeDrain() {}
  virtual void Advance(TimeNs /*time*/) {}

  // Every 25 ms, all sources poll, which brings the names of generated code. Every fourth poll is
  // slow, and so is one before a save. Then all release the events that have waited for names.
  virtual void Poll(TimeNs /*now*/, bool /*is_slow_poll*/) {}
  virtual void Release(TimeNs /*named_until*/) {}

  // Whether enough has gathered to be worth saving early.
  virtual bool IsFull() const { return false; }
  // The sink is about to take the trace's events.
  virtual void PrepareSave(TimeNs /*now*/, LateChanges& /*changes*/) {}
  // All so far, each time.
  virtual void ReportProblems(ProblemList& /*problems*/) {}

  // Before and after the last drain of the recorded time. The loop then goes on, so that processes
  // and their names are followed while the command is ended.
  virtual void PrepareStop() {}
  virtual void Stop(TimeNs /*time*/) {}
  // It comes in reverse order, so that names are there before the events that need them.
  virtual void Finish() {}
  // For work that can take long. All else is saved by then, and Ctrl-C ends the recorder.
  virtual void AddSlowData() {}
};

// The source by whose records the others are merged: the kernel.
class LeadingSource : public Source {
 public:
  using AdvanceOthers = std::function<void(TimeNs time)>;

  virtual void Drain(TimeNs until, const AdvanceOthers& advance_others) = 0;
  virtual void StopSampling() = 0;
  // The sink has taken the events. Returns the tree of CPU stacks if that has been begun anew.
  virtual const StackTree* PruneStacks() = 0;
};

}  // namespace tracelode::record
