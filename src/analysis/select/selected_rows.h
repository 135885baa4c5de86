#pragma once

#include "analysis/select/selection.h"
#include "trace/model/table_passes.h"

namespace tracelode {

// Whether a selection holds a row of one of the schema's tables, or a part of it.
template <typename Description>
bool IsSelected(const Trace& trace, const Selection& selection,
                const typename Description::Row& row) {
  if constexpr (std::is_same_v<Description, schema::AllocationSites>) {
    return selection.Includes(row.heap) && selection.Includes(row.thread);
  } else if constexpr (std::is_same_v<Description, schema::OlderFrees>) {
    return selection.Contains(trace.heap.sites[row.site], row.time);
  } else if constexpr (std::is_same_v<Description, schema::HeapSnapshots>) {
    return selection.Includes(row.heap) &&
           selection.WindowsOf(trace.heap.heaps[row.heap].process).Contains(row.time);
  } else if constexpr (std::is_same_v<Description, schema::VmEvents>) {
    // An address space is made by the earlier calls of all its threads.
    return selection.Meets(trace.threads[row.owner.thread].process);
  } else {
    const TimeRange time = schema::TimeOf<Description>(row);
    const ThreadIndex thread = schema::ThreadOf<Description>(row);
    if (thread.valid() && time.empty()) return selection.Contains(thread, time.begin);
    if (thread.valid()) return selection.Touches(thread, time);
    bool is_met =
        time.begin < selection.request().time.end && time.end >= selection.request().time.begin;
    schema::ForEachCell<Description, ProcessIndex>(
        row, [&](ProcessIndex process) { is_met &= !process.valid() || selection.Meets(process); });
    return is_met;
  }
}

}  // namespace tracelode
