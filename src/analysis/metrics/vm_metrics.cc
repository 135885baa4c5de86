#include <fmt/core.h>

#include "analysis/memory/vm_replay.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/profile.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// Neighbouring pages of one region and one owner count as one range.
template <bool kIsCommitted>
void CollectRegions(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  if (trace.vm.spaces.empty()) return profile.AddNote(std::string(ExplainLackOfVmData(trace)));
  const Table<ProcessIndex, Column<VmRow>> rows = SelectedVmRows(trace, selection);
  uint64_t images = 0;
  for (const ProcessIndex process : rows.indexes()) {
    VmReplay replay(trace, rows[process]);
    replay.AdvanceTo(selection.WindowsOf(process).extent().end);
    std::tuple<uint64_t, uint64_t, VmOwner> before;
    replay.regions().ForEach([&](AddressRange addresses, const RegionMap::Pages& pages) {
      const VmOwner& owner = kIsCommitted ? pages.committer : pages.reserver;
      const auto size = static_cast<int64_t>(std::min<uint64_t>(addresses.size(), INT64_MAX));
      images += pages.reserver.origin == VmOrigin::kImage ? size : 0;
      if ((kIsCommitted && !pages.is_committed) || !owner.is_weighed() ||
          !selection.Includes(owner.thread))
        return;
      const bool goes_on = before == std::tuple(addresses.begin, pages.region, owner);
      before = {addresses.end, pages.region, owner};
      profile.Add(owner.thread, owner.stack, {size, goes_on ? 0 : 1});
    });
  }
  profile.AddNote(
      kIsCommitted ? "These pages are accessible, whether or not they are in memory."
                   : "This is address space, not memory in use; see vm-committed and --counters.");
  if (images > 0)
    profile.AddNote(fmt::format("Left out: {} of images and mapped views.", FormatBytes(images)));
}

template <bool kIsCommitted>
Metric VmMetric(const char* name, const char* meaning) {
  return {.name = name,
          .meaning = meaning,
          .unit = Unit::kBytes,
          .detail_name = "count",
          .detail_unit = Unit::kRanges,
          .data = MetricData::kAddressSpaces,
          .record_flag = "--vm",
          .is_recorded = [](const Trace& trace) { return !trace.vm.spaces.empty(); },
          .collect = CollectRegions<kIsCommitted>,
          .sums_by_itself = true};
}

}  // namespace

const Metric kVmReservedMetric =
    VmMetric<false>("vm-reserved", "address space held at the selection's end");
const Metric kVmCommittedMetric =
    VmMetric<true>("vm-committed", "bytes accessible at the selection's end");

}  // namespace tracelode
