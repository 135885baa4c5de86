#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "analysis/objects/heap_analysis.h"

// Ranks the paths from the roots by the bytes that they keep alive.
namespace tracelode {

// The bytes of an object that a question counts.
using ObjectWeight = std::function<uint64_t(uint32_t object)>;

struct KeeperStep {
  StepIndex step;
  int64_t count = 0;  // Of the counted objects at this step, or of all if none is.
  int64_t bytes = 0;  // Of the counted objects at this step and beyond it.
};

struct Keeper {
  std::vector<KeeperStep> path;  // From the root, without it.
  StepIndex start;               // From here on, no other keeper shares its objects.
  ObjectAmount kept;
};

// The paths that hold a notable share of the weight, each followed for as long as it does.
std::vector<Keeper> FindMainKeepers(const HeapAnalysis& heap, const ObjectWeight& weight_of);

// The paths to those instances of a class, or closures of a function, that have a weight. They
// count with their retained bytes. `name` may be a glob. Throws an Error if it matches nothing.
std::vector<Keeper> FindRetainers(const HeapAnalysis& heap, std::string_view name,
                                  const ObjectWeight& weight_of);

}  // namespace tracelode
