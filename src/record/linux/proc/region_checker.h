#pragma once

#include <memory>
#include <vector>

#include "formats/perf/call_queue.h"
#include "formats/perf/tasks.h"

namespace tracelode::record {

// Reads each process's /proc/PID/maps now and then, to be compared with its recorded calls.
class RegionChecker {
 public:
  RegionChecker(const Trace& trace, perf::Tasks& tasks, perf::CallQueue& calls, uint64_t origin)
      : trace_(trace), tasks_(tasks), calls_(calls), origin_(origin) {}

  // For when the lists are the only word of much that happens.
  void ReadOften() { reads_often_ = true; }
  void Watch(const std::shared_ptr<perf::ProcessState>& process) { watched_.push_back({process}); }
  // Reads the lists that are due, or all. Call it right after a drain.
  void Read(bool reads_all);

  // Those that have just become old enough to be more than a step towards another program.
  std::vector<ProcessIndex> TakeLasting() { return std::exchange(lasting_, {}); }
  const ProblemList& problems() const { return problems_; }

 private:
  struct Watched {
    std::shared_ptr<perf::ProcessState> process;
    TimeNs due = kBeforeTrace;
    bool is_lasting = false;
  };

  void Read(Watched& watched);
  TimeNs Now() const;

  const Trace& trace_;
  perf::Tasks& tasks_;
  perf::CallQueue& calls_;
  uint64_t origin_;
  bool reads_often_ = false;
  std::vector<Watched> watched_;
  std::vector<ProcessIndex> lasting_;
  ProblemList problems_;
};

}  // namespace tracelode::record
