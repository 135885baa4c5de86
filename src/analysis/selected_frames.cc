#include "analysis/selected_frames.h"

namespace tracelode {

FrameSet SelectedFrames(const Trace& trace, const Selection& selection, StackOwners owners) {
  if (owners == StackOwners::kWholeTrace) {
    return SelectedFrames(trace, Selection(trace, {}), StackOwners::kAllEvents);
  }
  UsedFrames used(trace);
  const SampleTable& samples = trace.samples;
  const bool wants_idle = selection.request().include_idle || owners == StackOwners::kAllEvents;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (samples.flags[row].is_idle && !wants_idle) continue;
    if (selection.Contains(samples.thread[row], samples.time[row])) used.Add(samples.stack[row]);
  }

  const WaitTable& waits = trace.waits;
  for (size_t row = 0; row < waits.size(); ++row) {
    if (!selection.Touches(waits.thread[row], {waits.begin[row], waits.end[row]})) continue;
    used.Add(waits.stack[row]);
    used.Add(waits.waker_stack[row]);
  }

  for (const Marker& marker : trace.markers.rows) {
    if (owners == StackOwners::kAllEvents && selection.Touches(marker.thread, marker.time)) {
      used.Add(marker.stack);
    }
  }
  for (const AllocationSite& site : trace.heap.sites) {
    if (selection.Includes(site.heap) && selection.Includes(site.thread)) used.Add(site.stack);
  }
  for (const VmEvent& event : trace.vm.events) {
    if (selection.Meets(trace.threads[event.owner.thread].process)) used.Add(event.owner.stack);
  }
  return used.frames();
}

}  // namespace tracelode
