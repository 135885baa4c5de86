#pragma once

#include <functional>
#include <vector>

#include "analysis/memory/address_space.h"

namespace tracelode {

// No ordinary call needs more, so a hole of this size loses nothing by what stands next to it.
constexpr uint64_t kAmpleHole = uint64_t{4} << 30;

// Ranks the stacks whose regions stand between two holes. `longevity` is from 0 to 1.
std::vector<Blame> BlameForHoles(const SpaceView& view,
                                 const std::function<double(const Region&)>& longevity);

}  // namespace tracelode
