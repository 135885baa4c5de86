#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

struct EventTotals {
  uint64_t samples = 0;  // Idle ones included.
  uint64_t idle_samples = 0;
  uint64_t samples_with_stack = 0;
  uint64_t inferred_samples = 0;
  TimeNs busy_time = 0;  // The periods of the samples that are not idle.
  uint64_t waits = 0;
  uint64_t markers = 0;

  EventTotals& operator+=(const EventTotals& other);
};

struct ThreadSummary {
  ThreadIndex thread;
  EventTotals totals;
};

struct ProcessSummary {
  ProcessIndex process;
  EventTotals totals;
  std::vector<ThreadSummary> threads;  // The busiest first.
};

struct MarkerSummary {
  StringIndex provider;
  StringIndex name;
  uint64_t count = 0;
  uint64_t intervals = 0;
  TimeNs duration = 0;  // Of the intervals, each in full.
  bool is_slice = false;
};

// The heaps of one name and kind, in all selected processes.
struct AllocatorSummary {
  Heap first;
  uint64_t heaps = 0;
  uint64_t blocks = 0;  // Rows, which are fewer if it is sampled.
  uint64_t snapshots = 0;
  uint64_t older_frees = 0;
};

// What the selected part of a trace holds.
struct Summary {
  EventTotals totals;
  std::vector<ProcessSummary> processes;     // The busiest first.
  std::vector<MarkerSummary> marker_names;   // The most frequent first.
  std::vector<const Marker*> markers;        // In time order.
  std::vector<AllocatorSummary> allocators;  // The busiest first.
  std::set<std::string_view> counter_names;
  uint64_t vm_events = 0;
  Table<StackEventTypeIndex, int64_t> stack_event_totals;
  uint64_t jit_functions = 0;        // In the whole trace, without stand-ins such as [kernel].
  std::vector<ModuleIndex> modules;  // The kernel's and the selected processes', by name.
};

Summary Summarise(const Trace& trace, const Selection& selection);

}  // namespace tracelode
