#include "analysis/memory/fragmentation.h"

#include <algorithm>
#include <map>

#include "base/containers/search.h"

namespace tracelode {

// An island is all that lies between two neighbouring holes. It cuts the smaller off from the
// larger, and its regions share the blame for that by their size.
std::vector<Blame> BlameForHoles(const SpaceView& view,
                                 const std::function<double(const Region&)>& longevity) {
  constexpr uint64_t kLargestIslandPerHole = 4;
  std::map<StackIndex, Blame> by_stack;
  auto first = view.regions.begin();
  for (size_t i = 1; i < view.holes.size(); ++i) {
    const AddressRange island = {view.holes[i - 1].end, view.holes[i].begin};
    const auto is_before = [](const Region& region, uint64_t address) {
      return region.addresses.begin < address;
    };
    first = std::lower_bound(first, view.regions.end(), island.begin, is_before);
    const std::span regions(first,
                            std::lower_bound(first, view.regions.end(), island.end, is_before));
    const uint64_t split = std::min(view.holes[i - 1].size(), view.holes[i].size());
    const uint64_t larger = std::max(view.holes[i - 1].size(), view.holes[i].size());
    if (larger > kAmpleHole || island.size() > split * kLargestIslandPerHole) continue;
    // Where there is room, the gaps that the system leaves around its own regions are by design.
    const auto is_from_call = [](const Region& region) {
      return region.owner.origin == VmOrigin::kCall;
    };
    if (view.largest_hole.size() > kAmpleHole &&
        std::none_of(regions.begin(), regions.end(), is_from_call))
      continue;

    uint64_t occupied = 0;
    for (const Region& region : regions) occupied += region.addresses.size();
    for (const Region& region : regions) {
      const double share = static_cast<double>(split) *
                           static_cast<double>(region.addresses.size()) /
                           static_cast<double>(occupied);
      Blame& blame = by_stack[region.owner.stack];
      blame = {region.owner,
               blame.regions + 1,
               blame.bytes + region.addresses.size(),
               blame.split_bytes + RoundEstimate(share),
               std::min(blame.since, region.since),
               blame.score + share * longevity(region)};
    }
  }

  std::vector<Blame> ranked;
  ranked.reserve(by_stack.size());
  for (const auto& [stack, blame] : by_stack) ranked.push_back(blame);
  SortBy(ranked, [](const Blame& blame) { return -blame.score; });
  return ranked;
}

}  // namespace tracelode
