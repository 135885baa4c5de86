#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "trace/code/jit_name.h"
#include "trace/trackers/heap_tracker.h"

// What programs report through tracelode.h, whichever way it came.
namespace tracelode {

constexpr std::string_view kReportedProvider = "Tracelode";

// From a tracelode_kind and a tracelode_tier.
void SetReportedKindAndTier(uint32_t kind, uint32_t tier, JitName& name);

// A name that is one of our own counters' gets the prefix "app-".
CounterIndex ReportedCounter(ProcessIndex process, std::string_view name, bool is_bytes,
                             Trace& trace);

struct ReportedHeapEvent {
  enum class Action : uint8_t { kAllocate, kFree, kReset, kPool };

  Action action = Action::kAllocate;
  uint64_t instance = 0;
  uint64_t parent_instance = 0;  // 0 for malloc, or for no parent.
  uint64_t interval = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  StringIndex name;
  StringIndex parent_name;
};

// All instances with one name are one heap of the trace, since a program can have millions.
class ReportedHeaps {
 public:
  ReportedHeaps(Trace& trace, HeapTracker& tracker) : trace_(trace), tracker_(tracker) {}

  // `site_in` gives the event's site in a heap.
  void Apply(TimeNs time, ProcessIndex process, const ReportedHeapEvent& event,
             const std::function<SiteIndex(HeapIndex)>& site_in);
  // No more events of the process will come.
  void Forget(ProcessIndex process);

 private:
  HeapIndex HeapOf(ProcessIndex process, const ReportedHeapEvent& event);
  std::vector<HeapIndex> ParentsOf(ProcessIndex process, const ReportedHeapEvent& event) const;

  struct ProcessHeaps {
    HashMap<std::pair<StringIndex, uint64_t>, HeapIndex> by_name_and_interval;
    HashMap<std::pair<HeapIndex, uint64_t>, HashSet<uint64_t>> live_by_instance;
  };

  Trace& trace_;
  HeapTracker& tracker_;
  HashMap<ProcessIndex, ProcessHeaps> processes_;
};

}  // namespace tracelode
