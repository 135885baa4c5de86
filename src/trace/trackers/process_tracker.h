#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/model/trace.h"
#include "trace/trackers/id_history.h"
#include "trace/trackers/observation.h"

namespace tracelode {

struct ProcessDescription {
  OsId pid = kUnknownOsId;
  OsId parent_pid = kUnknownOsId;
  std::string_view name;
  std::string_view command_line;
  // Anything that tells this process from another with the same pid and name.
  uint64_t instance = 0;
};

// Gives each lifetime of a pid or tid its own row. Observe in time order; ask about any time.
class ProcessTracker {
 public:
  // It knows the processes that the trace has already.
  explicit ProcessTracker(Trace& trace);

  ProcessIndex ObserveProcess(Observation observation, TimeNs time,
                              const ProcessDescription& described);
  ThreadIndex ObserveThread(Observation observation, TimeNs time, OsId pid, OsId tid);

  // These two make a nameless row if the id has not been observed.
  ProcessIndex ProcessAt(TimeNs time, OsId pid);
  // `pid` may be kUnknownOsId. If it is not the known owner, the tid has been reused unseen.
  ThreadIndex ThreadAt(TimeNs time, OsId pid, OsId tid) {
    const RecentThread& recent = recent_[SlotOf(tid)];
    const bool is_current = recent.tid == tid && (pid <= 0 || pid == recent.pid) &&
                            recent.changes == changes_ && recent.valid.Contains(time);
    return is_current ? recent.index : LookUpThread(time, pid, tid);
  }

 private:
  struct KnownProcess {
    ProcessIndex index;
    TimeNs last_seen = kBeforeTrace;
    uint64_t instance = 0;
  };

  struct KnownThread {
    ThreadIndex index;
    TimeNs last_seen = kBeforeTrace;
    bool was_observed = false;
  };

  // An answer of ThreadAt(), which is asked for every sample. It holds until a lifetime changes.
  struct RecentThread {
    OsId tid = kUnknownOsId;
    OsId pid = kUnknownOsId;
    uint64_t changes = 0;
    TimeRange valid = {0, 0};
    ThreadIndex index;
  };

  static constexpr size_t kRecentThreads = 1024;
  static size_t SlotOf(OsId tid) { return MixBits(tid) % kRecentThreads; }

  ThreadIndex LookUpThread(TimeNs time, OsId pid, OsId tid);
  ProcessIndex RunningProcessAt(TimeNs time, OsId pid);
  bool IsSameProcess(const KnownProcess& known, const ProcessDescription& described) const;
  KnownProcess& AddProcess(OsId pid, TimeNs since);
  KnownThread& AddThread(OsId tid, ProcessIndex process, TimeNs since);

  Trace& trace_;
  IdHistory<OsId, KnownProcess> pids_;
  IdHistory<OsId, KnownThread> tids_;
  std::vector<RecentThread> recent_ = std::vector<RecentThread>(kRecentThreads);
  uint64_t changes_ = 0;
};

}  // namespace tracelode
