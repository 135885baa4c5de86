#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/region_map.h"
#include "trace/model/trace.h"

namespace tracelode {

// Neighbouring pages that one call reserved.
struct Region {
  AddressRange addresses;
  TimeNs since = 0;
  VmOwner owner;
  uint64_t committed = 0;
  uint64_t discarded = 0;
  uint64_t number = 0;  // See RegionMap::Pages.
};

// Neighbouring pages that are alike in everything.
struct SpacePiece {
  AddressRange addresses;
  RegionMap::Pages pages;
};

// The holes of at least `least` bytes, and fewer than four times as many.
struct HoleClass {
  uint64_t least = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct Blame {
  VmOwner owner;  // One of those with this stack.
  uint64_t regions = 0;
  uint64_t bytes = 0;
  uint64_t split_bytes = 0;  // The free space that they cut off from a larger hole.
  TimeNs since = kAfterTrace;
  double score = 0;  // Those bytes, with short-lived regions counting for less.
};

struct FailedCall {
  VmEvent call;
  uint64_t largest_hole = 0;
  uint64_t free = 0;
};

// One process at one moment. Sizes are of what lies inside `limits`.
struct SpaceView {
  VmSpace space;
  TimeNs time = 0;
  AddressRange limits;
  uint64_t granularity = kVmPageSize;  // A new region starts at a multiple of this.
  std::optional<TimeNs> checked_at;    // Last, against the system's own list.

  uint64_t reserved = 0;  // Committed or not, and without images.
  uint64_t reserved_regions = 0;
  uint64_t committed = 0;
  uint64_t discarded = 0;
  uint64_t unseen = 0;
  uint64_t images = 0;
  uint64_t beyond = 0;    // Occupied, but above the limit.
  uint64_t free = 0;      // All free bytes, the unusable ones included.
  uint64_t unusable = 0;  // Free, but before the next multiple of the granularity.
  AddressRange largest_hole;

  std::vector<Region> regions;      // In order.
  std::vector<SpacePiece> pieces;   // The same addresses, in more detail.
  std::vector<AddressRange> holes;  // Their usable parts, in order.
  std::vector<HoleClass> hole_classes;
  std::vector<Blame> blame;  // The worst first.
  uint64_t failed_call_count = 0;
  std::vector<FailedCall> failed_calls;  // The latest few, and those that wanted space first.

  // ETW logs a call only once it has succeeded.
  bool knows_failed_calls() const {
    return space.source != VmSource::kEtw || failed_call_count > 0;
  }
};

// At the selection's end. Those with a failed map come first, then those with most committed.
// `limit` overrides the end of each process's addresses.
std::vector<SpaceView> ViewAddressSpaces(const Trace& trace, const Selection& selection,
                                         std::optional<uint64_t> limit);

// The `limit` largest, in the order of their addresses.
std::vector<Region> LargestRegions(const SpaceView& view, size_t limit);

}  // namespace tracelode
