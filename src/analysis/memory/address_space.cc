#include "analysis/memory/address_space.h"

#include <algorithm>
#include <bit>
#include <map>

#include "analysis/memory/fragmentation.h"
#include "analysis/memory/vm_replay.h"
#include "base/containers/search.h"

namespace tracelode {
namespace {

// Neither system maps anything lower.
constexpr uint64_t kLowestAddress = 0x10000;

// Only a list from the kernel shows a Linux process's stack, which is at its top.
uint64_t LinuxLimit(const Trace& trace, std::span<const VmRow> rows) {
  constexpr uint64_t kOf32Bits = 0xFFFFE000;
  constexpr uint64_t kOf64Bits = 0x7FFFFFFFF000;
  uint64_t highest = 0;
  bool was_checked = false;
  for (const VmRow row : rows) {
    const VmEvent& event = trace.vm.events[row.value()];
    was_checked |= event.action == VmAction::kCheck;
    if (event.action == VmAction::kMap && event.error == 0)
      highest = std::max(highest, event.addresses.end);
  }
  return was_checked && highest <= kOf32Bits ? kOf32Bits : std::max(kOf64Bits, highest);
}

void MeasureHoles(const RegionMap& regions, SpaceView& view) {
  for (const AddressRange& gap : regions.GapsIn(view.limits)) {
    const uint64_t lost = std::min(-gap.begin % view.granularity, gap.size());
    const AddressRange hole = {gap.begin + lost, gap.end};
    view.free += gap.size();
    view.unusable += lost;
    if (hole.size() > view.largest_hole.size()) view.largest_hole = hole;
    if (!hole.empty()) view.holes.push_back(hole);
  }
}

std::vector<HoleClass> ClassesOf(std::span<const AddressRange> holes) {
  std::map<uint64_t, HoleClass> by_size;
  for (const AddressRange& hole : holes) {
    const uint64_t least = uint64_t{1} << (std::bit_width(hole.size()) - 1) / 2 * 2;
    HoleClass& own = by_size[least];
    own = {least, own.count + 1, own.bytes + hole.size()};
  }
  std::vector<HoleClass> classes;
  classes.reserve(by_size.size());
  for (const auto& [least, own] : by_size) classes.push_back(own);
  return classes;
}

void ListRegions(const RegionMap& regions, SpaceView& view) {
  regions.ForEachIn(view.limits, [&](AddressRange addresses, const RegionMap::Pages& pages) {
    if (view.regions.empty() || view.regions.back().number != pages.region ||
        view.regions.back().addresses.end != addresses.begin) {
      view.regions.push_back({.addresses = addresses,
                              .since = pages.since,
                              .owner = pages.reserver,
                              .number = pages.region});
    }
    view.pieces.push_back({addresses, pages});
    Region& region = view.regions.back();
    region.addresses.end = addresses.end;
    region.committed += pages.is_committed ? addresses.size() : 0;
    region.discarded += pages.is_discarded ? addresses.size() : 0;
  });
  regions.ForEachIn({view.limits.end, UINT64_MAX},
                    [&](AddressRange addresses, const RegionMap::Pages& /*pages*/) {
                      view.beyond += addresses.size();
                    });
  for (const Region& region : view.regions) {
    if (region.owner.origin == VmOrigin::kImage) {
      view.images += region.addresses.size();
      continue;
    }
    ++view.reserved_regions;
    view.reserved += region.addresses.size();
    view.committed += region.committed;
    view.discarded += region.discarded;
    view.unseen += region.owner.origin == VmOrigin::kUnseen ? region.addresses.size() : 0;
  }
}

// Measuring the holes takes a pass over all regions, so only the latest failures get one.
std::vector<const VmEvent*> FailuresToShow(const Trace& trace, std::span<const VmRow> rows,
                                           const TimeWindows& windows, SpaceView& view) {
  constexpr size_t kMostOfEachKind = 20;
  std::vector<const VmEvent*> chosen;
  std::array<size_t, 2> counts{};
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    const VmEvent& event = trace.vm.events[row->value()];
    if (event.error == 0 || !windows.Contains(event.time)) continue;
    ++view.failed_call_count;
    if (++counts[event.action == VmAction::kMap ? 0 : 1] <= kMostOfEachKind)
      chosen.push_back(&event);
  }
  return chosen;
}

SpaceView ViewOf(const Trace& trace, const VmSpace& space, std::span<const VmRow> rows,
                 const TimeWindows& windows, std::optional<uint64_t> limit) {
  const TimeRange life =
      trace.processes[space.process].lifetime.Intersect({0, trace.recording.duration});
  if (!limit) limit = space.limit != 0 ? space.limit : LinuxLimit(trace, rows);
  SpaceView view = {
      .space = space,
      .time = std::min(windows.extent().end, life.end),
      .limits = {kLowestAddress, std::max(*limit, kLowestAddress)},
      .granularity = space.source == VmSource::kEtw ? kWindowsGranularity : kVmPageSize};

  std::vector<const VmEvent*> failures = FailuresToShow(trace, rows, windows, view);
  VmReplay replay(trace, rows);
  replay.AdvanceTo(windows.extent().end, [&](const VmEvent& event) {
    if (event.action == VmAction::kCheck) view.checked_at = event.time;
    if (failures.empty() || failures.back() != &event) return;
    failures.pop_back();
    SpaceView then = {.limits = view.limits, .granularity = view.granularity};
    MeasureHoles(replay.regions(), then);
    view.failed_calls.push_back({event, then.largest_hole.size(), then.free});
  });
  SortBy(view.failed_calls,
         [](const FailedCall& failed) { return failed.call.action != VmAction::kMap; });
  ListRegions(replay.regions(), view);
  MeasureHoles(replay.regions(), view);
  view.hole_classes = ClassesOf(view.holes);

  const TimeNs long_life = std::max<TimeNs>((life.end - life.begin) / 10, 1);
  const TimeNs later = std::min(view.time + long_life, life.end);
  replay.AdvanceTo(later);
  view.blame = BlameForHoles(view, [&](const Region& region) {
    const RegionMap::Pages* pages = replay.regions().Find(region.addresses.begin);
    const TimeNs until = pages != nullptr && pages->region == region.number ? later : view.time;
    return std::clamp(
        static_cast<double>(until - region.since + 1) / static_cast<double>(long_life), 0.0, 1.0);
  });
  return view;
}

}  // namespace

std::vector<SpaceView> ViewAddressSpaces(const Trace& trace, const Selection& selection,
                                         std::optional<uint64_t> limit) {
  const Table<ProcessIndex, Column<VmRow>> rows = SelectedVmRows(trace, selection);
  std::vector<SpaceView> views;
  for (const VmSpace& space : trace.vm.spaces) {
    if (rows[space.process].empty()) continue;
    views.push_back(
        ViewOf(trace, space, rows[space.process], selection.WindowsOf(space.process), limit));
  }
  SortBy(views, [](const SpaceView& view) {
    const bool lacked_space = !view.failed_calls.empty() &&
                              view.failed_calls.front().call.action == VmAction::kMap &&
                              view.failed_calls.front().call.error == kVmNoMemory;
    return std::pair(!lacked_space, UINT64_MAX - view.committed);
  });
  return views;
}

std::vector<Region> LargestRegions(const SpaceView& view, size_t limit) {
  std::vector<Region> regions = view.regions;
  if (regions.size() <= limit) return regions;
  SortBy(regions, [](const Region& region) { return UINT64_MAX - region.addresses.size(); });
  regions.resize(limit);
  SortBy(regions, [](const Region& region) { return region.addresses.begin; });
  return regions;
}

}  // namespace tracelode
