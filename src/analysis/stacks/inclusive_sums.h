#pragma once

#include <functional>
#include <span>

#include "analysis/stacks/flat_profile.h"

namespace tracelode {

// The weight of all stacks that a function is in. Recursion counts once.
struct Inclusive {
  Weight weight;
  uint32_t last_stack = 0;  // The last that counted, plus one.
  bool has_weight = false;  // This is known even if the weight was not wanted.
};

using InclusiveTable = Table<FunctionIndex, Inclusive>;
using FunctionTest = std::function<bool(FunctionIndex)>;

// The weight of a function that is not wanted may be left at zero.
InclusiveTable SumInclusive(const Trace& trace, std::span<const WeightedStack> stacks,
                            const Functions& functions, const FunctionTest& is_wanted);
InclusiveTable SumInclusive(const Trace& trace, std::span<const WeightedPath> paths,
                            const Functions& functions, const FunctionTest& is_wanted);

}  // namespace tracelode
