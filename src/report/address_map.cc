#include "report/address_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "analysis/memory/fragmentation.h"
#include "base/containers/search.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

struct Stretch {
  AddressRange addresses;
  size_t regions = 0;
};

std::vector<Stretch> StretchesOf(const SpaceView& view) {
  if (view.limits.end <= kAmpleHole) return {{{0, std::bit_ceil(view.limits.end)}, SIZE_MAX}};
  std::vector<Stretch> stretches;
  for (const Region& region : view.regions) {
    // A vast reservation would shrink its neighbours to nothing.
    const bool is_apart = stretches.empty() || region.addresses.size() >= kAmpleHole ||
                          (&region - 1)->addresses.size() >= kAmpleHole ||
                          region.addresses.begin - stretches.back().addresses.end > kAmpleHole / 16;
    if (is_apart) stretches.push_back({region.addresses});
    stretches.back().addresses.end = region.addresses.end;
    ++stretches.back().regions;
  }
  return stretches;
}

std::string_view SymbolFor(const SpaceView& view, AddressRange cell) {
  double reserved = 0;
  double committed = 0;
  double images = 0;
  auto region =
      std::partition_point(view.regions.begin(), view.regions.end(),
                           [&](const Region& other) { return other.addresses.end <= cell.begin; });
  for (; region != view.regions.end() && region->addresses.begin < cell.end; ++region) {
    const auto part = static_cast<double>(std::min(region->addresses.end, cell.end) -
                                          std::max(region->addresses.begin, cell.begin));
    const double share =
        static_cast<double>(region->committed) / static_cast<double>(region->addresses.size());
    if (region->owner.origin == VmOrigin::kImage) {
      images += part * share;
    } else {
      committed += part * share;
    }
    reserved += part * (1 - share);
  }
  const double occupied = reserved + committed + images;
  if (occupied == 0) return "·";
  constexpr auto kHeights = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇"});
  const auto eighths = static_cast<size_t>(occupied * 8 / static_cast<double>(cell.size()));
  if (eighths < kHeights.size()) return kHeights[eighths];
  if (images > std::max(reserved, committed)) return "▓";
  return committed >= reserved ? "█" : "░";
}

}  // namespace

void PrintAddressMap(const SpaceView& view, Page& page) {
  constexpr size_t kMostStretches = 10;
  constexpr size_t kRegionsPerLine = 100;
  const uint64_t width = page.width().value_or(100) < 100 ? 32 : 64;
  std::vector<Stretch> stretches = StretchesOf(view);
  const size_t hidden = stretches.size() - std::min(stretches.size(), kMostStretches);
  SortBy(stretches, [](const Stretch& stretch) {
    return std::pair(SIZE_MAX - stretch.regions, UINT64_MAX - stretch.addresses.size());
  });
  stretches.resize(stretches.size() - hidden);
  SortBy(stretches, [](const Stretch& stretch) { return stretch.addresses.begin; });

  for (const Stretch& stretch : stretches) {
    const auto [begin, end] = stretch.addresses;
    const uint64_t lines = std::min<size_t>(stretch.regions / kRegionsPerLine + 1, 8);
    const uint64_t cell =
        ((stretch.addresses.size() - 1) / (lines * width) / kVmPageSize + 1) * kVmPageSize;
    for (AddressRange next = AddressRange::OfSize(begin, cell); next.begin < end;) {
      const bool is_first = next.begin == begin;
      std::string line = fmt::format("{:>14x}  ", next.begin);
      for (uint64_t column = 0; column < width;
           ++column, next = AddressRange::OfSize(next.end, cell)) {
        line += next.begin < end ? SymbolFor(view, {next.begin, std::min(next.end, end)}) : " ";
      }
      if (is_first) line += fmt::format("  {} a cell", FormatBytes(cell));
      page.Line(line.substr(0, line.find_last_not_of(' ') + 1));
    }
  }
  page.Paragraph(fmt::format("█ committed  ░ reserved  {}▁▄▇ partly free  · free{}",
                             view.images > 0 ? "▓ image  " : "",
                             hidden > 0 ? fmt::format("; {} not drawn",
                                                      FormatCountOf(hidden, "stretch", "stretches"))
                                        : ""),
                 Style::kFaint);
}

}  // namespace tracelode
