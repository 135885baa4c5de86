#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/objects/keepers.h"
#include "analysis/stacks/functions.h"
#include "trace/model/trace.h"

namespace tracelode {

// Who allocated what a keeper keeps.
struct Makers {
  struct Maker {
    FunctionIndex function;
    int64_t least_count = 0;  // So many of the sampled objects are certain to be its.
  };

  int64_t sampled_count = 0;
  std::vector<Maker> functions;  // The largest first, and only those with a notable share.
};

// A key may have several allocating functions, and nothing says which object is whose. But if the
// keeper has more objects of a key than all other functions made, the rest are from this one.
class MakerFinder {
 public:
  MakerFinder(const Trace& trace, const Functions& functions, const HeapAnalysis& heap);

  // Among the objects that have a weight.
  Makers Find(const Keeper& keeper, const ObjectWeight& weight_of) const;

 private:
  struct KeyGroup {
    int64_t objects = 0;
    int64_t allocations = 0;
    std::map<FunctionIndex, int64_t> by_function;

    // How many of `kept` of its objects each function must have made.
    void AddLeastCounts(int64_t kept, std::map<FunctionIndex, int64_t>& counts) const;
  };

  const HeapAnalysis& heap_;
  std::map<uint32_t, KeyGroup> by_key_;
  KeyGroup all_;
  // Optimised code allocates several objects at once, and the sample then has their joint size. So
  // many objects may be under another key than their sample.
  int64_t misplaced_ = 0;
};

}  // namespace tracelode
