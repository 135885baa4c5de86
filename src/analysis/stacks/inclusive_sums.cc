#include "analysis/stacks/inclusive_sums.h"

#include <utility>

#include "base/containers/prefetch.h"
#include "base/os/parallel.h"

namespace tracelode {
namespace {

// Gathers a stack's functions before it adds to them, so that their cache misses overlap.
class InclusiveAdder {
 public:
  explicit InclusiveAdder(const Functions& functions) : sums_(functions.size()) {}

  void Gather(FunctionIndex function) { PrefetchMemory(gathered_.emplace_back(&sums_[function])); }
  void AddToGathered(Weight weight) {
    ++stack_count_;
    for (Inclusive* sum : gathered_) {
      if (std::exchange(sum->last_stack, stack_count_) != stack_count_) sum->weight += weight;
    }
    gathered_.clear();
  }
  InclusiveTable& sums() { return sums_; }

 private:
  InclusiveTable sums_;
  std::vector<Inclusive*> gathered_;
  uint32_t stack_count_ = 0;
};

template <typename Entry, typename SumShare>
InclusiveTable SumInParallel(std::span<const Entry> stacks, const SumShare& sum_share) {
  constexpr size_t kStacksWorthAThread = 20'000;
  const size_t workers = WorkersFor(stacks.size(), kStacksWorthAThread);
  std::vector<InclusiveTable> shares(workers);
  RunWorkers(workers,
             [&](size_t worker) { shares[worker] = sum_share(ShareOf(stacks, worker, workers)); });

  InclusiveTable& sums = shares.front();
  for (const InclusiveTable& share : std::span(shares).subspan(1)) {
    for (const FunctionIndex function : share.indexes()) {
      sums[function].weight += share[function].weight;
      sums[function].has_weight |= share[function].has_weight;
    }
  }
  for (const FunctionIndex function : sums.indexes())
    sums[function].has_weight |= sums[function].weight.value != 0;
  return std::move(sums);
}

}  // namespace

// Most frames are not wanted, and cost only a byte in a table that fits the CPU's cache.
InclusiveTable SumInclusive(const Trace& trace, std::span<const WeightedStack> stacks,
                            const Functions& functions, const FunctionTest& is_wanted) {
  enum class FrameUse : uint8_t { kUnseen, kSeen, kWanted };
  Table<FrameIndex, FrameUse> initial_uses(trace.frames.size());
  for (const FrameIndex frame : initial_uses.indexes()) {
    functions.ForEachAt(frame, [&](FunctionIndex function) {
      if (is_wanted(function)) initial_uses[frame] = FrameUse::kWanted;
    });
  }

  return SumInParallel(stacks, [&](std::span<const WeightedStack> share) {
    InclusiveAdder adder(functions);
    const auto gather = [&](FunctionIndex function) { adder.Gather(function); };
    Table<FrameIndex, FrameUse> uses = initial_uses;
    // Stacks whose frames are all seen and none wanted. A walk to the root can end there.
    Table<StackIndex, bool> is_settled(trace.stacks.index_limit());
    std::vector<StackIndex> settling;
    for (const WeightedStack& entry : share) {
      if (!entry.stack.valid()) gather(functions.Innermost(entry.stack));
      for (StackIndex stack = entry.stack; stack.valid() && !is_settled[stack];
           stack = trace.stacks.parent(stack)) {
        const FrameIndex frame = trace.stacks.last(stack);
        if (uses[frame] == FrameUse::kWanted) {
          functions.ForEachAt(frame, gather);
          settling.clear();
        } else if (entry.weight.value != 0) {
          uses[frame] = FrameUse::kSeen;
          settling.push_back(stack);
        }
      }
      for (const StackIndex stack : settling) is_settled[stack] = true;
      settling.clear();
      adder.AddToGathered(entry.weight);
    }
    for (const FrameIndex frame : uses.indexes()) {
      if (uses[frame] != FrameUse::kSeen) continue;
      functions.ForEachAt(
          frame, [&](FunctionIndex function) { adder.sums()[function].has_weight = true; });
    }
    return std::move(adder.sums());
  });
}

InclusiveTable SumInclusive(const Trace& /*trace*/, std::span<const WeightedPath> paths,
                            const Functions& functions, const FunctionTest& /*is_wanted*/) {
  return SumInParallel(paths, [&](std::span<const WeightedPath> share) {
    InclusiveAdder adder(functions);
    for (const WeightedPath& path : share) {
      for (const FunctionIndex function : path.functions) adder.Gather(function);
      adder.AddToGathered(path.weight);
    }
    return std::move(adder.sums());
  });
}

}  // namespace tracelode
