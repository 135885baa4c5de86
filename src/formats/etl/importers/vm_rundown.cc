#include "formats/etl/importers/vm_rundown.h"

#include <algorithm>
#include <utility>

#include "trace/model/region_map.h"

namespace tracelode::etl {
namespace {

// Each map serves as a set of addresses.
class OlderRegionFinder {
 public:
  explicit OlderRegionFinder(TimeNs start) : start_(start) {}

  void AddCall(const VmEvent& call) {
    if (call.action == VmAction::kDiscard) return;
    if (call.action == VmAction::kUnmap) {
      for (const AddressRange& older : remapped_.GapsIn(call.addresses))
        released_.push_back({start_, older, {call.owner.thread, {}, VmOrigin::kUnseen}});
    }
    if (call.action == VmAction::kMap || call.action == VmAction::kUnmap) {
      if (call.action == VmAction::kMap) made_.Apply(call);
      return remapped_.Cover(call.addresses);
    }
    const bool commits = call.action == VmAction::kCommit;
    for (const AddressRange& first : recommitted_.GapsIn(call.addresses))
      (commits ? committed_first_ : decommitted_first_).Cover(first);
    recommitted_.Cover(call.addresses);
    left_committed_.Apply(
        {.addresses = call.addresses, .action = commits ? VmAction::kMap : VmAction::kUnmap});
  }

  void AddOpening(const ListedRegion& listed) {
    const VmEvent& region = listed.region;
    found_.push_back(region);
    const RegionMap::Pages* made = made_.Find(region.addresses.begin);
    const bool is_known = (made != nullptr && made->since <= region.time) ||
                          opening_.Find(region.addresses.begin) != nullptr;
    opening_.Cover(region.addresses);
    if (is_known) return;
    // Later calls tell which pages were committed: most likely those that they first decommit, and
    // least likely those that they first commit.
    uint64_t bytes = listed.committed_bytes;
    Commit(PartsIn(decommitted_first_, region.addresses), region, bytes);
    Commit(recommitted_.GapsIn(region.addresses), region, bytes);
    Commit(PartsIn(committed_first_, region.addresses), region, bytes);
  }

  void AddClosing(const ListedRegion& listed) {
    VmEvent region = listed.region;
    region.time = start_;
    const AddressRange all = region.addresses;
    const bool is_all_committed = std::exchange(region.is_committed, false);
    uint64_t bytes = is_all_committed ? all.size() : listed.committed_bytes;
    if (!is_all_committed) {
      for (const AddressRange& part : PartsIn(left_committed_, all))
        bytes -= std::min(bytes, part.size());
    }
    for (const AddressRange& kept : remapped_.GapsIn(all)) {
      for (const AddressRange& unlisted : opening_.GapsIn(kept)) {
        region.addresses = unlisted;
        found_.push_back(region);
        Commit(recommitted_.GapsIn(unlisted), region, bytes);
      }
    }
  }

  std::vector<VmEvent> Take() {
    for (VmEvent region : released_) {
      for (const AddressRange& unlisted : opening_.GapsIn(region.addresses)) {
        region.addresses = unlisted;
        found_.push_back(region);
      }
    }
    return std::move(found_);
  }

 private:
  static std::vector<AddressRange> PartsIn(const RegionMap& set, AddressRange addresses) {
    std::vector<AddressRange> parts;
    set.ForEachIn(addresses, [&](AddressRange part, const RegionMap::Pages& /*pages*/) {
      parts.push_back(part);
    });
    return parts;
  }

  // Spends `bytes` on the first of the candidates.
  void Commit(const std::vector<AddressRange>& candidates, VmEvent region, uint64_t& bytes) {
    region.is_committed = true;
    for (const AddressRange& candidate : candidates) {
      if (bytes == 0) return;
      region.addresses = AddressRange::OfSize(candidate.begin, std::min(bytes, candidate.size()));
      bytes -= region.addresses.size();
      found_.push_back(region);
    }
  }

  TimeNs start_;
  RegionMap made_;
  RegionMap remapped_;
  RegionMap recommitted_;
  RegionMap committed_first_;
  RegionMap decommitted_first_;
  RegionMap left_committed_;
  RegionMap opening_;
  std::vector<VmEvent> released_;
  std::vector<VmEvent> found_;
};

}  // namespace

std::vector<VmEvent> OlderRegions(std::span<const VmEvent> calls,
                                  std::span<const ListedRegion> listed, TimeNs start) {
  OlderRegionFinder finder(start);
  for (const VmEvent& call : calls) finder.AddCall(call);
  for (const ListedRegion& region : listed) {
    if (region.is_at_end) {
      finder.AddClosing(region);
    } else {
      finder.AddOpening(region);
    }
  }
  return finder.Take();
}

}  // namespace tracelode::etl
