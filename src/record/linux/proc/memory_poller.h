#pragma once

#include <array>
#include <memory>
#include <vector>

#include "formats/perf/tasks.h"
#include "record/linux/os/descriptor.h"
#include "trace/model/trace.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode::record {

// Reads the sizes of the recorded processes from /proc, which costs them nothing.
class MemoryPoller {
 public:
  MemoryPoller(Trace& trace, uint64_t origin)
      : trace_(trace), origin_(origin), counters_(trace.counters) {}

  void Watch(const std::shared_ptr<perf::ProcessState>& process);
  // A reading counts once the kernel's records up to its time are in, since it may be of the next
  // program in that process. So call Commit() after a drain, and then Read().
  void Commit();
  void Read();

 private:
  static constexpr auto kNames =
      std::to_array({kResidentCounter, kAnonymousCounter, kVirtualCounter});

  struct Watched {
    std::shared_ptr<perf::ProcessState> process;
    OsId tid = kUnknownOsId;
    Descriptor file;
    std::optional<TimeNs> read_at;
    std::array<int64_t, kNames.size()> bytes{};
    std::array<CounterIndex, kNames.size()> counters;
  };

  void Read(Watched& watched) const;

  Trace& trace_;
  uint64_t origin_;
  CounterTracker counters_;
  std::vector<Watched> watched_;
  size_t next_ = 0;
};

}  // namespace tracelode::record
