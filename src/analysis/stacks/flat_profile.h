#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "analysis/metrics/profile.h"
#include "analysis/stacks/functions.h"
#include "analysis/stacks/stack_paths.h"

namespace tracelode {

struct FlatRow {
  FunctionIndex index;
  FunctionInfo function;
  Weight self;   // Of the stacks that end in the function.
  Weight total;  // Of the stacks that hold it, once each even if it recurs.
  std::array<int64_t, kTierCount> self_by_tier{};
};

enum class FlatOrder { kBySelf, kByTotal };

struct FlatProfile {
  std::vector<FlatRow> rows;                               // Heaviest first, then by label.
  size_t function_count = 0;                               // Before the limit.
  std::vector<std::pair<CodeKind, int64_t>> self_by_kind;  // Heaviest first.
};

FlatProfile BuildFlatProfile(const Trace& trace, const Profile& profile, const Functions& functions,
                             FlatOrder order, size_t limit);
// Unless `only` is null, it says which functions to list.
FlatProfile BuildFlatProfile(const Trace& trace, std::span<const WeightedPath> paths,
                             const Functions& functions, FlatOrder order, size_t limit,
                             const Table<FunctionIndex, bool>* only);

}  // namespace tracelode
