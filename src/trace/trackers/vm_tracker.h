#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trace/model/region_map.h"
#include "trace/model/trace.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode {

// A range as the system lists it.
struct ListedRange {
  AddressRange addresses;
  bool is_accessible = false;
  std::string name;  // That of a file, or one such as "[stack]".
};

// Fills the tables of virtual memory from any source, and gives each process its two counters. The
// events of each process come in time order.
class VmTracker {
 public:
  VmTracker(Trace& trace, VmSource source)
      : trace_(trace), source_(source), counters_(trace.counters) {}

  // Before the process's first event.
  void SetLimit(ProcessIndex process, uint64_t limit) { states_[process].limit = limit; }

  // A call that commits or decommits free addresses shows that they were reserved unseen.
  void Add(const VmEvent& event);
  // Fills what is free of the range.
  void AddPresent(TimeNs time, ThreadIndex thread, const ListedRange& listed);
  // Makes the regions those of a complete list, but for the addresses in `unsure`. Returns the
  // number of ranges that were wrong, without the growth of a stack.
  uint64_t Reconcile(TimeNs time, ThreadIndex thread, std::span<const ListedRange> listed,
                     const RegionMap& unsure);

  // Most children soon run another program, so their regions are written only once they are asked
  // for.
  void Fork(TimeNs time, ProcessIndex parent, ThreadIndex child);
  void End(ProcessIndex process);
  void FlushCounters();
  // For the children that are still running.
  void Finish();

  const RegionMap& RegionsOf(ProcessIndex process) { return StateOf(process).regions; }
  // An owner whose stack is the origin's label, then `name` if there is one.
  VmOwner Labelled(ThreadIndex thread, VmOrigin origin, std::string_view name);
  // For a view of a file or of shared memory on Windows, which is treated as an image is.
  VmOwner MappedView(ThreadIndex thread);

 private:
  struct Inheritance {
    TimeNs time = 0;
    ThreadIndex thread;
    RegionMap regions;
  };

  struct State {
    uint64_t limit = 0;
    bool has_begun = false;
    TimeNs latest = kBeforeTrace;
    RegionMap regions;
    std::optional<Inheritance> inheritance;
    LevelCounter reserved;
    LevelCounter committed;
  };

  State& StateOf(ProcessIndex process);
  void WriteInheritance(const Inheritance& inheritance, State& state);
  void Write(VmEvent event, State& state);

  Trace& trace_;
  VmSource source_;
  CounterTracker counters_;
  std::map<ProcessIndex, State> states_;
};

}  // namespace tracelode
