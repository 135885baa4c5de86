#pragma once

#include <memory>

#include "formats/perf/session.h"
#include "record/linux/probe/probe_ring.h"

namespace tracelode::record {

// The stacks and threads that one process names in its rings.
class ProbeStacks {
 public:
  ProbeStacks(Trace& trace, perf::Session& session, std::shared_ptr<perf::ProcessState> process);

  // `head` is the ring's next slot. Its slots of frames are then skipped as they come.
  void Take(const ProbeRing& ring, const ProbeSlot& head);
  // For a process that cannot tell when it unloads a library: other code is at known addresses.
  void LookUpAgain();

  std::shared_ptr<perf::PendingStack> PendingStackOf(uint64_t key) const;
  SiteIndex SiteOf(TimeNs time, uint64_t key, HeapIndex heap, ThreadIndex thread);
  ThreadIndex ThreadOf(uint32_t tid);
  // An id may have been reused since.
  void ForgetLatestThread() { latest_thread_ = {}; }

  void ForgetUnnamedFrames() { unnamed_ = 0; }
  // Counts since the last call.
  void ReportProblems(ProblemList& problems);

 private:
  struct KnownStack {
    std::shared_ptr<perf::PendingStack> raw;
    // For the thread and heap that used it last. Most events need no more than these.
    ThreadIndex thread;
    HeapIndex heap;
    SiteIndex site;
    TimeNs named_until = kBeforeTrace;
    bool is_truncated = false;
    bool has_unnamed_code = false;
  };

  Trace& trace_;
  perf::Session& session_;
  std::shared_ptr<perf::ProcessState> process_;
  ThreadIndex main_thread_;
  std::pair<uint32_t, ThreadIndex> latest_thread_;
  HashMap<uint32_t, ThreadIndex> foreign_threads_;
  HashMap<uint64_t, KnownStack> stacks_;
  std::vector<uint64_t> addresses_;
  uint64_t truncated_ = 0;
  uint64_t unnamed_ = 0;
};

}  // namespace tracelode::record
