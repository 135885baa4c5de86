#include "analysis/select/selected_frames.h"

#include "analysis/select/selected_rows.h"

namespace tracelode {
namespace {

template <typename Visit>
void VisitStacks(const Trace& trace, const Selection& selection, StackOwners owners,
                 const Visit& visit) {
  const bool wants_all = owners == StackOwners::kAllEvents;
  const bool wants_idle = selection.request().include_idle || wants_all;
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if (!schema::HasColumnOf<Description, StackIndex>()) return;
    if (std::is_same_v<Description, schema::Markers> && !wants_all) return;
    schema::ForEachRow<Description>(trace, [&](const auto& row) {
      if constexpr (std::is_same_v<Description, schema::Samples>) {
        if (row.flags.is_idle && !wants_idle) return;
      }
      if (IsSelected<Description>(trace, selection, row))
        schema::ForEachCell<Description, StackIndex>(row, visit);
    });
  });
}

}  // namespace

void ForEachSelectedStack(const Trace& trace, const Selection& selection,
                          const std::function<void(StackIndex)>& visit) {
  VisitStacks(trace, selection, StackOwners::kAllEvents, visit);
  for (const DominatorStack& branch : trace.graphs.dominator_stacks) {
    if (selection.Includes(branch.thread)) visit(branch.stack);
  }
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
