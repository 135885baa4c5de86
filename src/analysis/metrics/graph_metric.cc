#include <fmt/format.h>

#include "analysis/metrics/metric.h"
#include "analysis/metrics/profile.h"
#include "analysis/objects/snapshot_choice.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

void CollectDominators(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  const std::vector<const GraphSnapshot*> snapshots = SnapshotsOfSelection(trace, selection);
  if (snapshots.empty()) return profile.AddNote(Capitalised(ExplainLackOfSnapshots(trace)) + ".");
  std::string note = "Each stack is a chain of owners, so Total is the retained size.";
  for (const GraphSnapshot* snapshot : snapshots) {
    for (const DominatorStack& branch : trace.graphs.dominator_stacks) {
      if (branch.thread == snapshot->thread && branch.time == snapshot->time)
        profile.Add(branch.thread, branch.stack, {branch.bytes, branch.count});
    }
    if (!selection.Contains(snapshot->thread, snapshot->time)) {
      note += fmt::format(" The snapshot at {} is the first after the selection.",
                          FormatDuration(snapshot->time));
    }
  }
  profile.AddNote(note);
}

}  // namespace

const Metric kHeapGraphMetric = {
    .name = "heap-graph",
    .meaning = "bytes that each object keeps alive",
    .unit = Unit::kBytes,
    .detail_name = "count",
    .detail_unit = Unit::kBlocks,
    .data = MetricData::kHeapGraphs,
    .record_flag = "--heap-graph",
    .is_recorded = [](const Trace& trace) { return !trace.graphs.snapshots.empty(); },
    .collect = CollectDominators,
    .sums_by_itself = true};

}  // namespace tracelode
