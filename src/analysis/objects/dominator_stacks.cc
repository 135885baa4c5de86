#include "analysis/objects/dominator_stacks.h"

#include "analysis/objects/heap_analysis.h"
#include "trace/code/jit_frames.h"

namespace tracelode {
namespace {

FrameIndex FrameOf(const PathStep& step, const HeapGraph& graph, const ObjectKinds& kinds,
                   Trace& trace) {
  const std::string text = DescribeStep(step, graph, kinds);
  const ScriptPlace& place = graph.places[step.kind.valid() ? kinds.kinds[step.kind].place : 0];
  return InternJitFrame({.function = text,
                         .url = graph.names[place.url],
                         .line = place.line,
                         .column = place.column,
                         .kind = CodeKind::kJavaScript},
                        trace);
}

void AddStacksOf(const GraphSnapshot& snapshot, Trace& trace) {
  const HeapGraph& graph = *snapshot.graph;
  const ObjectKinds kinds = FindObjectKinds(graph);
  const PathTree paths = FindDominatorPaths(graph, kinds, BuildDominatorTree(graph));
  Table<StepIndex, ObjectAmount> amounts(paths.steps.size());
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.self_bytes[object] > 0)
      amounts[paths.of_object[object]].AddObject(graph.self_bytes[object]);
  }
  Table<StepIndex, StackIndex> stacks(paths.steps.size());
  for (const StepIndex index : paths.steps.indexes()) {
    const PathStep& step = paths.steps[index];
    StackIndex stack;
    if (index == PathTree::kRoot) {
      stack = trace.stacks.Extend(
          {}, InternJitFrame({.function = "(engine's own)", .kind = CodeKind::kLabel}, trace));
    } else {
      stack = stacks[index] =
          trace.stacks.Extend(stacks[step.parent], FrameOf(step, graph, kinds, trace));
    }
    if (amounts[index].count == 0) continue;
    trace.graphs.dominator_stacks.push_back(
        {snapshot.time, snapshot.thread, stack, amounts[index].bytes, amounts[index].count});
  }
}

}  // namespace

void AddDominatorStacks(Trace& trace) {
  trace.graphs.dominator_stacks.clear();
  for (const GraphSnapshot& snapshot : trace.graphs.snapshots) AddStacksOf(snapshot, trace);
}

}  // namespace tracelode
