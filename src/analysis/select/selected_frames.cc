#include "analysis/select/selected_frames.h"

namespace tracelode {
namespace {

template <typename Visit>
void VisitStacks(const Trace& trace, const Selection& selection, StackOwners owners,
                 const Visit& visit) {
  const SampleTable& samples = trace.samples;
  const bool wants_idle = selection.request().include_idle || owners == StackOwners::kAllEvents;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (samples.flags[row].is_idle && !wants_idle) continue;
    if (selection.Contains(samples.thread[row], samples.time[row])) visit(samples.stack[row]);
  }

  const WaitTable& waits = trace.waits;
  for (size_t row = 0; row < waits.size(); ++row) {
    if (!selection.Touches(waits.thread[row], {waits.begin[row], waits.end[row]})) continue;
    visit(waits.stack[row]);
    visit(waits.waker_stack[row]);
  }

  for (const Marker& marker : trace.markers.rows) {
    if (owners == StackOwners::kAllEvents && selection.Touches(marker.thread, marker.time)) {
      visit(marker.stack);
    }
  }
  for (const AllocationSite& site : trace.heap.sites) {
    if (selection.Includes(site.heap) && selection.Includes(site.thread)) visit(site.stack);
  }
  for (const VmEvent& event : trace.vm.events) {
    if (selection.Meets(trace.threads[event.owner.thread].process)) visit(event.owner.stack);
  }
}

}  // namespace

void ForEachSelectedStack(const Trace& trace, const Selection& selection,
                          const std::function<void(StackIndex)>& visit) {
  VisitStacks(trace, selection, StackOwners::kAllEvents, visit);
}

FrameSet SelectedFrames(const Trace& trace, const Selection& selection, StackOwners owners) {
  if (owners == StackOwners::kWholeTrace) {
    return SelectedFrames(trace, Selection(trace, {}), StackOwners::kAllEvents);
  }
  UsedFrames used(trace, trace.stacks);
  VisitStacks(trace, selection, owners, [&](StackIndex stack) { used.Add(stack); });
  return used.frames();
}

}  // namespace tracelode
