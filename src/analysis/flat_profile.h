#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/functions.h"
#include "analysis/profile.h"

namespace tracelode {

struct FlatRow {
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

}  // namespace tracelode
