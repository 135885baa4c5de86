#include "formats/v8/heap_profile.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "trace/code/jit_frames.h"

namespace tracelode::v8 {
namespace {

using LiveBlocks = std::vector<HeapTracker::LiveBlock>;

// Each stack has the blocks of the list in which it is larger.
LiveBlocks LargerOfEachStack(const LiveBlocks& before, const LiveBlocks& now, const Trace& trace) {
  const auto stack_of = [&](const HeapTracker::LiveBlock& block) {
    return trace.heap.sites[block.site].stack;
  };
  HashMap<StackIndex, int64_t> growth;
  for (const auto& block : before) growth[stack_of(block)] -= static_cast<int64_t>(block.size);
  for (const auto& block : now) growth[stack_of(block)] += static_cast<int64_t>(block.size);
  LiveBlocks larger;
  std::copy_if(before.begin(), before.end(), std::back_inserter(larger),
               [&](const auto& block) { return growth[stack_of(block)] < 0; });
  std::copy_if(now.begin(), now.end(), std::back_inserter(larger),
               [&](const auto& block) { return growth[stack_of(block)] >= 0; });
  return larger;
}

// By node.
HashMap<uint64_t, uint32_t> CountOlderSamples(const SampledHeap& profile, uint64_t newest) {
  HashMap<uint64_t, uint32_t> counts;
  for (const SampledHeap::Sample& sample : profile.samples) {
    if (sample.ordinal <= newest) ++counts[sample.node_id];
  }
  return counts;
}

}  // namespace

uint64_t HeapProfiles::History::NewestSampleBy(TimeNs time) {
  const auto later = newest_samples.upper_bound(time);
  if (later == newest_samples.begin()) return 0;
  return newest_samples.erase(newest_samples.begin(), std::prev(later))->second;
}

bool HeapProfiles::Add(const SampledHeap& profile, TimeNs time, const HeapOwner& owner,
                       Moment moment) {
  if (profile.nodes.empty()) return false;

  HashMap<uint64_t, uint32_t> samples_by_node;
  uint64_t smallest = UINT64_MAX;
  uint64_t newest = 0;
  for (const SampledHeap::Sample& sample : profile.samples) {
    ++samples_by_node[sample.node_id];
    newest = std::max(newest, sample.ordinal);
    smallest = std::min(smallest, sample.bytes.value_or(UINT64_MAX));
  }
  // No sample stands for much less than the interval. V8's default is 32 KiB.
  const uint64_t guess = smallest == UINT64_MAX ? uint64_t{32} << 10 : smallest;
  const HeapIndex heap = heaps_.SnapshotHeap(
      {trace_.threads[owner.thread].process, trace_.strings.Intern(kJavaScriptHeap),
       HeapKind::kSnapshots, HeapSampling::kScaled, owner.interval == 0 ? guess : owner.interval,
       owner.isolate});

  constexpr TimeNs kLifeOfWorkingData = 250'000'000;
  History& history = histories_[heap];
  HashMap<uint64_t, uint32_t> held_by_node =
      moment == Moment::kInTask
          ? CountOlderSamples(profile, history.NewestSampleBy(time - kLifeOfWorkingData))
          : samples_by_node;
  if (moment != Moment::kInTask) history.newest_samples.clear();
  history.newest_samples[time] = newest;

  // A node's size is more exact than the sum of its samples', which are each rounded.
  LiveBlocks blocks;
  LiveBlocks held;
  const NodeFrames before = std::exchange(located_[heap], {});
  std::vector<StackIndex> stacks;
  for (const SampledHeap::Node& node : profile.nodes) {
    StackIndex stack = node.parent ? stacks[*node.parent] : StackIndex();
    if (!node.is_root()) stack = trace_.stacks.Extend(stack, FrameOf(node, before, located_[heap]));
    stacks.push_back(stack);
    if (node.self_bytes <= 0) continue;
    const uint32_t count = std::max(samples_by_node[node.id], 1U);
    const auto part_of = [&](uint32_t samples) -> HeapTracker::LiveBlock {
      const auto whole = static_cast<uint64_t>(node.self_bytes);
      return {trace_.heap.sites.Intern({heap, owner.thread, stack, samples}),
              samples == count ? whole : whole / count * samples};
    };
    blocks.push_back(part_of(count));
    // Where a good part of the objects have lasted, the newer ones will too.
    const uint32_t lasting = held_by_node[node.id];
    if (lasting > 0) held.push_back(part_of(4 * lasting >= count ? count : lasting));
  }
  if (moment == Moment::kAfterLastTask) {
    blocks = LargerOfEachStack(history.held, blocks, trace_);
    // The latest profile may have come between the script's end and the exit.
    if (time - history.latest_time < kLifeOfWorkingData)
      blocks = LargerOfEachStack(history.held_earlier, blocks, trace_);
  }
  heaps_.AddSnapshot(time, heap, blocks);
  history.held_earlier = std::exchange(history.held, std::move(held));
  if (moment != Moment::kInTask) history.held_earlier.clear();
  history.latest_time = time;
  threads_[heap] = owner.thread;
  read_threads_.insert(owner.thread);
  return true;
}

void HeapProfiles::AddBlinkHeap(uint64_t bytes, TimeNs time, const HeapOwner& owner) {
  const ProcessIndex process = trace_.threads[owner.thread].process;
  const HeapIndex heap = heaps_.SnapshotHeap({.process = process,
                                              .name = trace_.strings.Intern(kBlinkHeap),
                                              .kind = HeapKind::kSnapshots,
                                              .instance = owner.isolate});
  const StackIndex stack = trace_.stacks.Extend(
      {},
      InternJitFrame(
          {.function = "[Blink's heap: DOM, style and layout]", .kind = CodeKind::kLabel}, trace_));
  const HeapTracker::LiveBlock block = {trace_.heap.sites.Intern({heap, owner.thread, stack}),
                                        bytes};
  heaps_.AddSnapshot(time, heap, std::span(&block, 1));
  threads_[heap] = owner.thread;
  blink_bytes_[heap] = static_cast<int64_t>(bytes);
  int64_t of_process = 0;
  for (const auto& [other, size] : blink_bytes_)
    of_process += trace_.heap.heaps[other].process == process ? size : 0;
  counters_.Set(
      trace_.counters.counters.Intern({process, trace_.strings.Intern(kBlinkHeapCounter)}), time,
      of_process);
}

void HeapProfiles::EndWorkers(TimeNs now) {
  // A thread that ends only as part of its process's exit frees nothing.
  constexpr TimeNs kLongestExit = 250'000'000;
  // A profile that came after its heap was forgotten would count its blocks again.
  constexpr TimeNs kLatestProfile = 30 * kSecond;
  std::erase_if(threads_, [&](const auto& entry) {
    const Thread& thread = trace_.threads[entry.second];
    const TimeNs process_end = trace_.processes[thread.process].lifetime.end;
    if (thread.lifetime.end <= std::min(now, process_end) - kLongestExit) {
      heaps_.AddSnapshot(thread.lifetime.end, entry.first, {});
    } else if (process_end >= now - kLatestProfile) {
      return false;
    }
    heaps_.Forget(entry.first);
    located_.erase(entry.first);
    histories_.erase(entry.first);
    blink_bytes_.erase(entry.first);
    return true;
  });
}

// Once a script has been collected, V8 no longer says where its functions were. They must stay the
// functions that they were, or their objects would seem to be new.
FrameIndex HeapProfiles::FrameOf(const SampledHeap::Node& node, const NodeFrames& before,
                                 NodeFrames& now) {
  const JitName name = NameOf(node.call.View());
  const NodeFrames::key_type key = {node.id, node.call.script_id,
                                    trace_.strings.Intern(name.function)};
  const auto known = name.line == 0 ? before.find(key) : before.end();
  return now[key] = known != before.end() ? known->second : InternJitFrame(name, trace_);
}

}  // namespace tracelode::v8
