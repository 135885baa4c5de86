#include "formats/v8/object_origins.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/containers/hash.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/sampled_heap.h"
#include "trace/code/jit_frames.h"

namespace tracelode::v8 {
namespace {

std::optional<uint64_t> CountFromZero(uint32_t position) {
  return position == 0 ? std::nullopt : std::optional<uint64_t>(position - 1);
}

// V8 scales a sample by a whole number.
uint32_t KeyOfSampledSize(uint64_t bytes, uint64_t interval) {
  const auto size = static_cast<double>(bytes);
  const double count = std::round(1 / -std::expm1(-size / static_cast<double>(interval)));
  return static_cast<uint32_t>(static_cast<uint64_t>(size * count));
}

HashMap<uint64_t, StackIndex> StacksByNodeId(const SampledHeap& profile, Trace& trace) {
  HashMap<uint64_t, StackIndex> stacks;
  for (const SampledHeap::Node& node : profile.nodes) {
    if (!node.parent) continue;
    const StackIndex callers = stacks[profile.nodes[*node.parent].id];
    stacks[node.id] = trace.stacks.Extend(callers, InternJitFrame(NameOf(node.call.View()), trace));
  }
  return stacks;
}

}  // namespace

void AddTrackedAllocations(const ParsedSnapshot& parsed, const GraphSnapshot& snapshot,
                           Trace& trace) {
  const TextList& names = parsed.graph.names;
  HashMap<uint32_t, uint32_t> counts;
  for (const ObjectOrigin& origin : parsed.graph.origins) ++counts[origin.key];
  std::vector<StackIndex> stacks;
  for (const TrackedCall& call : parsed.calls) {
    StackIndex stack;
    if (call.caller) {
      const TrackedFunction& function = parsed.functions[call.function];
      const JitName name = NameOf(CallFrame{.function = names[function.name],
                                            .url = names[function.url],
                                            .line = CountFromZero(function.line),
                                            .column = CountFromZero(function.column),
                                            .script_id = function.script_id});
      stack = trace.stacks.Extend(stacks[*call.caller], InternJitFrame(name, trace));
    }
    stacks.push_back(stack);
    if (const uint32_t count = std::exchange(counts[call.id], 0); count > 0)
      trace.graphs.allocations.push_back({snapshot.time, snapshot.thread, stack, call.id, count});
  }
}

void AddSampledAllocations(std::string_view profile_text, uint64_t interval,
                           const GraphSnapshot& snapshot, HeapGraph& graph, Trace& trace) {
  const SampledHeap profile = TryReadSampledHeap(profile_text);
  HashMap<uint64_t, StackIndex> stacks = StacksByNodeId(profile, trace);
  std::map<std::pair<uint32_t, StackIndex>, uint32_t> counts;
  for (const SampledHeap::Sample& sample : profile.samples)
    ++counts[{static_cast<uint32_t>(sample.bytes.value_or(0)), stacks[sample.node_id]}];
  for (const auto& [group, count] : counts) {
    trace.graphs.allocations.push_back(
        {snapshot.time, snapshot.thread, group.second, group.first, count});
  }
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.type[object] != ObjectType::kSynthetic || graph.NameAt(object) != "(Global handles)")
      continue;
    for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
      const uint32_t target = graph.edge_target[edge];
      if (graph.edge_type[edge] == EdgeType::kWeak && graph.self_bytes[target] > 0)
        graph.origins.push_back({target, KeyOfSampledSize(graph.self_bytes[target], interval)});
    }
  }
}

}  // namespace tracelode::v8
