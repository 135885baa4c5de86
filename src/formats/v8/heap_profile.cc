#include "formats/v8/heap_profile.h"

#include <algorithm>
#include <vector>

#include "formats/v8/call_frame.h"
#include "trace/jit_names.h"

namespace tracelode::v8 {

bool AddHeapProfile(const json::Value& profile, TimeNs time, const HeapOwner& owner, Trace& trace,
                    HeapTracker& heaps) {
  using json::Member;
  using json::WholeNumberOf;
  const json::Value& head = Member(profile, "head");
  if (!head.is_object()) return false;

  HashMap<uint64_t, uint32_t> samples_by_node;
  uint64_t smallest = UINT64_MAX;
  for (const json::Value& sample : json::Elements(Member(profile, "samples"))) {
    ++samples_by_node[WholeNumberOf(Member(sample, "nodeId")).value_or(0)];
    smallest = std::min(smallest, WholeNumberOf(Member(sample, "size")).value_or(UINT64_MAX));
  }
  // No sample stands for much less than the interval. V8's default is 32 KiB.
  const uint64_t guess = smallest == UINT64_MAX ? uint64_t{32} << 10 : smallest;
  const HeapIndex heap = heaps.SnapshotHeap(
      {trace.threads[owner.thread].process, trace.strings.Intern(kJavaScriptHeap),
       HeapKind::kSnapshots, HeapSampling::kScaled, owner.interval == 0 ? guess : owner.interval,
       owner.isolate});

  // A node's size is more exact than the sum of its samples', which are each rounded.
  std::vector<HeapTracker::LiveBlock> blocks;
  std::vector<std::pair<const json::Value*, StackIndex>> pending = {{&head, {}}};
  while (!pending.empty()) {
    auto [node, stack] = pending.back();
    pending.pop_back();
    const JitName name = NameOfCallFrame(Member(*node, "callFrame"));
    if (node != &head || name.function != "(root)") {
      const Frame frame = Frame::Jit(InternJitFunction(name, trace), Tier::kUnknown);
      stack = trace.stacks.Extend(stack, trace.frames.Intern(frame));
    }
    if (const int64_t size = json::ScaledNumberOf(Member(*node, "selfSize"), 1); size > 0) {
      const uint32_t count = samples_by_node[WholeNumberOf(Member(*node, "id")).value_or(0)];
      blocks.push_back({trace.heap.sites.Intern({heap, owner.thread, stack, std::max(count, 1U)}),
                        static_cast<uint64_t>(size)});
    }
    for (const json::Value& child : json::Elements(Member(*node, "children"))) {
      pending.emplace_back(&child, stack);
    }
  }
  heaps.AddSnapshot(time, heap, blocks);
  return true;
}

}  // namespace tracelode::v8
