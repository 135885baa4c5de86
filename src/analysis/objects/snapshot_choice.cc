#include "analysis/objects/snapshot_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/glob.h"
#include "base/text/units.h"

namespace tracelode {

std::vector<const GraphSnapshot*> SnapshotsOfSelection(const Trace& trace,
                                                       const Selection& selection) {
  std::vector<const GraphSnapshot*> in_order;
  for (const GraphSnapshot& snapshot : trace.graphs.snapshots) in_order.push_back(&snapshot);
  SortBy(in_order, &GraphSnapshot::time);
  std::map<ThreadIndex, const GraphSnapshot*> by_thread;
  for (const GraphSnapshot* snapshot : in_order) {
    const ProcessIndex process = trace.threads[snapshot->thread].process;
    if (!selection.Includes(snapshot->thread) || !selection.Meets(process)) continue;
    if (selection.Contains(snapshot->thread, snapshot->time)) {
      by_thread[snapshot->thread] = snapshot;
    } else if (snapshot->time >= selection.WindowsOf(process).extent().end) {
      by_thread.try_emplace(snapshot->thread, snapshot);
    }
  }
  std::vector<std::pair<uint64_t, const GraphSnapshot*>> by_size;
  by_size.reserve(by_thread.size());
  for (const auto& [thread, snapshot] : by_thread)
    by_size.emplace_back(snapshot->graph->TotalBytes(), snapshot);
  SortBy(by_size, [](const auto& entry) { return UINT64_MAX - entry.first; });
  std::vector<const GraphSnapshot*> chosen;
  chosen.reserve(by_size.size());
  for (const auto& [bytes, snapshot] : by_size) chosen.push_back(snapshot);
  // A test runner's heap, or that of the browser's own interface, is often larger than the page's.
  std::stable_partition(chosen.begin(), chosen.end(), [&](const GraphSnapshot* snapshot) {
    return trace.processes[trace.threads[snapshot->thread].process].site.valid();
  });
  return chosen;
}

const GraphSnapshot& FindSnapshot(const Trace& trace, const Selection& selection,
                                  std::string_view name, ThreadIndex thread) {
  const GraphSnapshot* found = nullptr;
  std::vector<std::string> choices;
  for (const GraphSnapshot& snapshot : trace.graphs.snapshots) {
    if (!selection.Includes(snapshot.thread)) continue;
    if (ParseDecimal(name) == NumberOf(trace, snapshot)) return snapshot;
    if (MatchesGlob(trace.strings[snapshot.name], name) &&
        (found == nullptr || found->thread != thread || snapshot.thread == thread))
      found = &snapshot;
    choices.push_back(
        fmt::format("{} ({})", NumberOf(trace, snapshot), trace.strings[snapshot.name]));
  }
  if (found != nullptr) return *found;
  throw Error(
      fmt::format("there is no snapshot '{}'; choose from {}", name, fmt::join(choices, ", ")));
}

std::string ExplainLackOfSnapshots(const Trace& trace) {
  if (!trace.graphs.snapshots.empty())
    return "no heap snapshot is inside the selection or after it";
  return "the trace has no heap snapshot; record Node or Chromium with --heap-graph, or open a "
         ".heapsnapshot";
}

}  // namespace tracelode
