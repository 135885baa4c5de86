#include "trace/model/stack_depth.h"

#include <algorithm>

namespace tracelode {

bool HasTooDeepStack(const Trace& trace) {
  // A place comes after the one that it was inlined at, and a node after its parent.
  Table<PlaceIndex, size_t> calls;
  for (const SourcePlace& place : trace.symbols.places) {
    calls.Add(calls.GetOrDefault(place.inlined_at) + 1);
  }
  Table<StackIndex, uint16_t> depths(trace.stacks.index_limit());
  for (const StackIndex node : depths.indexes()) {
    if (!trace.stacks.IsNode(node)) continue;
    const PlaceIndex place = trace.symbols.of_frame.GetOrDefault(trace.stacks.last(node));
    const size_t depth = depths.GetOrDefault(trace.stacks.parent(node)) +
                         std::max<size_t>(calls.GetOrDefault(place), 1);
    if (depth > kDeepestStack) return true;
    depths[node] = static_cast<uint16_t>(depth);
  }
  return false;
}

}  // namespace tracelode
