#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/perfetto/heap_samples.h"

namespace tracelode::perfetto {

// Finds the frames of Chromium's sampler and allocator shim, in which each of its heap stacks ends.
// A stripped build has no names for them, and their number depends on what was inlined. So a frame
// counts as one of them only on this evidence:
//
// - Stacks of malloc and of partition_alloc end in it, and only the sampler serves both.
// - It calls the sampler in a stack of malloc, which only the shim's hooks do.
// - It is an exported function such as malloc, or was called by one.
class SamplerFrames {
 public:
  // Returns the offsets of the shim's exported functions in the build with that debug id.
  using EntryFinder = std::function<std::vector<AddressRange>(const std::string& debug_id)>;

  // Call it before the snapshot's stacks are named. `find_entries` may be empty.
  void Learn(const NativeSnapshot& snapshot, const EntryFinder& find_entries);
  bool has_seen_both_allocators() const { return has_seen_both_allocators_; }

  // How many of the sample's innermost frames to leave out. It is never all.
  size_t CountIn(const HeapSample& sample) const;

 private:
  // The offsets of a stack's innermost frames that lie in one module, innermost first.
  using Ending = std::vector<uint64_t>;

  struct Build {
    std::vector<AddressRange> entries;
    Ending of_malloc;  // One example of each.
    Ending of_partition_alloc;
    Ending sampler;
    std::set<uint64_t> inside_entries;
  };

  static Ending EndingOf(const HeapSample& sample);
  void CompareAllocators(Build& build);

  std::map<std::string, Build> builds_;  // By debug id.
  bool has_seen_both_allocators_ = false;
};

}  // namespace tracelode::perfetto
