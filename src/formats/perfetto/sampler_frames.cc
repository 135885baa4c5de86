#include "formats/perfetto/sampler_frames.h"

#include <algorithm>

namespace tracelode::perfetto {
namespace {

const std::string& InnermostBuildOf(const HeapSample& sample) {
  return sample.stack->calls.back().module->debug_id;
}

}  // namespace

void SamplerFrames::Learn(const NativeSnapshot& snapshot, const EntryFinder& find_entries) {
  for (const HeapSample& sample : snapshot.samples) {
    const Ending ending = EndingOf(sample);
    if (ending.empty()) continue;
    const auto [known, is_new] = builds_.try_emplace(InnermostBuildOf(sample));
    Build& build = known->second;
    if (is_new && find_entries) build.entries = find_entries(known->first);

    const auto is_entry = [&](uint64_t return_offset) {
      return std::any_of(build.entries.begin(), build.entries.end(), [&](AddressRange entry) {
        return return_offset > entry.begin && return_offset <= entry.end;
      });
    };
    if (*sample.allocator == kMallocHeap) {
      // One entry may call another. Any further out has called a handler, which is the program's.
      const auto entry = std::find_if(ending.begin(), ending.end(), is_entry);
      if (entry != ending.end())
        build.inside_entries.insert(ending.begin(),
                                    std::find_if_not(entry, ending.end(), is_entry));
      build.of_malloc = ending;
    } else if (*sample.allocator == "partition_alloc") {
      build.of_partition_alloc = ending;
    }
    if (build.sampler.empty()) CompareAllocators(build);
  }
}

size_t SamplerFrames::CountIn(const HeapSample& sample) const {
  const Ending ending = EndingOf(sample);
  const auto known = ending.empty() ? builds_.end() : builds_.find(InnermostBuildOf(sample));
  if (known == builds_.end()) return 0;
  const Build& build = known->second;

  size_t count = 0;
  if (!build.sampler.empty() && ending.size() > build.sampler.size() &&
      std::equal(build.sampler.begin(), build.sampler.end(), ending.begin())) {
    // PartitionAlloc calls the sampler from code that may be inlined into its user.
    count = build.sampler.size() + (*sample.allocator == kMallocHeap ? 1 : 0);
  }
  while (count < ending.size() && build.inside_entries.contains(ending[count])) ++count;
  return std::min(count, sample.stack->calls.size() - 1);
}

SamplerFrames::Ending SamplerFrames::EndingOf(const HeapSample& sample) {
  constexpr size_t kLongest = 12;
  Ending ending;
  if (!sample.stack) return ending;
  const std::vector<SampledStack::Call>& calls = sample.stack->calls;
  for (auto call = calls.rbegin(); call != calls.rend() && ending.size() < kLongest; ++call) {
    if (!call->module || call->module->debug_id != InnermostBuildOf(sample)) break;
    ending.push_back(call->offset);
  }
  return ending;
}

void SamplerFrames::CompareAllocators(Build& build) {
  const auto [first, second] =
      std::mismatch(build.of_malloc.begin(), build.of_malloc.end(),
                    build.of_partition_alloc.begin(), build.of_partition_alloc.end());
  if (first == build.of_malloc.end() || second == build.of_partition_alloc.end()) return;
  build.sampler.assign(build.of_malloc.begin(), first);
  has_seen_both_allocators_ = true;
}

}  // namespace tracelode::perfetto
