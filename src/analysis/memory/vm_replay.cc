#include "analysis/memory/vm_replay.h"

namespace tracelode {

Table<ProcessIndex, Column<VmRow>> SelectedVmRows(const Trace& trace, const Selection& selection) {
  Table<ProcessIndex, Column<VmRow>> rows(trace.processes.size());
  for (size_t row = 0; row < trace.vm.events.size(); ++row) {
    const ProcessIndex process = trace.threads[trace.vm.events[row].owner.thread].process;
    if (selection.Meets(process)) rows[process].push_back(VmRow::After(row));
  }
  return rows;
}

std::string_view ExplainLackOfVmData(const Trace& trace) {
  if (trace.recording.source_format() != "etl")
    return "The trace has no virtual-memory calls. 'tracelode record --vm' records them.";
  return "The trace has no virtual-memory calls. 'tracelode record --vm' records them, and ETW "
         "with xperf -on PROC_THREAD+LOADER+VIRT_ALLOC -stackwalk VirtualAlloc.";
}

}  // namespace tracelode
