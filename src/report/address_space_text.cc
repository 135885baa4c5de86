#include <fmt/core.h>

#include <algorithm>

#include "analysis/memory/vm_replay.h"
#include "analysis/stacks/functions.h"
#include "base/containers/search.h"
#include "base/text/units.h"
#include "report/address_map.h"
#include "report/address_space_report.h"
#include "report/text_parts.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

class SpacePrinter {
 public:
  SpacePrinter(const Trace& trace, const SpaceView& view, size_t limit, Page& page)
      : trace_(trace), functions_(trace), view_(view), limit_(limit), page_(page) {}

  void Print() {
    page_.Paragraph(
        fmt::format("{} at {}: {} of address space", trace_.ProcessLabel(view_.space.process),
                    FormatTimestamp(view_.time), FormatBytes(view_.limits.size())),
        Style::kStrong);
    PrintTotals();
    PrintLimits();
    page_.Line();
    PrintAddressMap(view_, page_);
    PrintFailures();
    PrintHoles();
    PrintBlame();
    PrintRegions();
  }

 private:
  using Type = TextColumn::Type;

  void Total(std::string_view name, uint64_t bytes, std::string_view remark) {
    page_.Line(fmt::format("{:<22}{:>10}  {}", name, FormatBytes(bytes), remark));
  }

  void PrintTotals() {
    Total("Reserved", view_.reserved,
          fmt::format("in {}; not memory in use", FormatCountOf(view_.reserved_regions, "region")));
    Total("  Committed", view_.committed, "accessible, in memory or not");
    if (view_.discarded > 0)
      Total("    Discarded", view_.discarded, "given back, and perhaps used again since");
    if (view_.unseen > 0) Total("  Not seen being made", view_.unseen, "without a stack");
    if (view_.images > 0) Total("Images", view_.images, "programs, libraries and mapped views");
    if (view_.beyond > 0) Total("Beyond the limit", view_.beyond, "in no other figure");
    Total("Free", view_.free, "in " + FormatCountOf(view_.holes.size(), "hole"));
    if (view_.granularity > kVmPageSize) {
      Total("  Unusable", view_.unusable,
            fmt::format("lost to the granularity of {}", FormatBytes(view_.granularity)));
    }
    Total("  Largest block", view_.largest_hole.size(),
          fmt::format("at {:x}", view_.largest_hole.begin));
  }

  void PrintLimits() {
    constexpr uint64_t kTwoGiB = uint64_t{2} << 30;
    if (view_.space.source == VmSource::kEtw) {
      page_.Paragraph(
          fmt::format(
              "{}Mapped files count as free unless the flag VAMAP was recorded.{}",
              view_.knows_failed_calls() ? "" : "Windows logs no failed calls, so none is shown. ",
              view_.limits.end < kTwoGiB ? " Nothing lies above 2 GiB; if the program is aware of "
                                           "large addresses, add --space 4G."
                                         : ""),
          Style::kFaint);
    } else if (!view_.checked_at) {
      page_.Paragraph(
          "It had not been compared with /proc/PID/maps by then, so what no recorded call made "
          "counts as free, such as the program and its stack.",
          Style::kFaint);
    } else if (view_.space.source == VmSource::kProbe) {
      page_.Paragraph(
          fmt::format("What the probe does not see is as of {}, when /proc/PID/maps was last read.",
                      FormatTimestamp(*view_.checked_at)),
          Style::kFaint);
    }
  }

  void Section(std::string_view title) {
    page_.Line();
    page_.Paragraph(title, Style::kStrong);
  }

  void PrintFailures() {
    if (view_.failed_calls.empty()) return;
    Section(FormatCountOf(view_.failed_call_count, "call") + " failed");
    TextTable table({{"At"},
                     {"Call", Type::kWord},
                     {"Error", Type::kWord},
                     {"Asked for"},
                     {"Largest hole"},
                     {"Free", Type::kNumber, true},
                     {"From", Type::kText}});
    for (const auto& [call, largest_hole, free] :
         std::span(view_.failed_calls).first(std::min(limit_, view_.failed_calls.size()))) {
      const bool wanted_space = call.action == VmAction::kMap;
      table.AddRow(
          {FormatTimestamp(call.time), std::string(NameOf(call.action)), NameOfVmError(call.error),
           FormatBytes(call.addresses.size()), wanted_space ? FormatBytes(largest_hole) : "",
           wanted_space ? FormatBytes(free) : "",
           DescribeInnermostCode(functions_, call.owner.stack)},
          wanted_space && call.addresses.size() > largest_hole ? Style::kWarning : Style::kPlain);
    }
    table.Print(page_);
    const FailedCall& first = view_.failed_calls.front();
    if (first.call.action == VmAction::kMap && first.call.error == kVmNoMemory &&
        first.call.addresses.size() <= first.largest_hole) {
      page_.Paragraph(
          "Where a hole was large enough, a limit refused the call: on address space, on committed "
          "memory or on the number of regions.",
          Style::kFaint);
    }
  }

  void PrintHoles() {
    if (view_.holes.empty()) return;
    constexpr uint64_t kLongestBar = 30;
    Section("Holes");
    uint64_t most = 1;
    for (const HoleClass& holes : view_.hole_classes) most = std::max(most, holes.count);
    TextTable table({{"At least"}, {"Together"}, {"Holes"}, {"", Type::kWord, true}});
    for (const HoleClass& holes : view_.hole_classes) {
      std::string bar;
      for (uint64_t drawn = 0; drawn * most < holes.count * kLongestBar; ++drawn) bar += "■";
      table.AddRow(
          {FormatBytes(holes.least), FormatBytes(holes.bytes), FormatCount(holes.count), bar});
    }
    table.Print(page_);
  }

  void PrintBlame() {
    if (view_.blame.empty()) return;
    Section("Small, lasting regions that split the free space");
    TextTable table({{"Cuts off"},
                     {"Regions"},
                     {"Their size"},
                     {"Since", Type::kNumber, true},
                     {"Reserved by", Type::kText}});
    const size_t shown = std::min(limit_, view_.blame.size());
    for (const Blame& blame : std::span(view_.blame).first(shown)) {
      table.AddRow({FormatBytes(blame.split_bytes), FormatCount(blame.regions),
                    FormatBytes(blame.bytes), FormatTimestamp(blame.since),
                    DescribeInnermostCode(functions_, blame.owner.stack)});
    }
    table.Print(page_);
    PrintOmitted(view_.blame.size() - shown, "more stack", page_);
  }

  void PrintRegions() {
    const std::vector<Region> regions = LargestRegions(view_, limit_);
    if (regions.empty()) return;
    Section(regions.size() < view_.regions.size() ? "The largest regions" : "Regions");
    TextTable table({{"Address"},
                     {"Size"},
                     {"Committed"},
                     {"Since", Type::kNumber, true},
                     {"Reserved by", Type::kText}});
    for (const Region& region : regions) {
      table.AddRow({fmt::format("{:x}", region.addresses.begin),
                    FormatBytes(region.addresses.size()), FormatBytes(region.committed),
                    FormatTimestamp(region.since),
                    DescribeInnermostCode(functions_, region.owner.stack)});
    }
    table.Print(page_);
    PrintOmitted(view_.regions.size() - regions.size(), "more region", page_);
  }

  const Trace& trace_;
  Functions functions_;
  const SpaceView& view_;
  size_t limit_;
  Page& page_;
};

void PrintProcessList(const Trace& trace, std::span<const SpaceView> views, size_t limit,
                      Page& page) {
  TextTable table({{"Reserved"},
                   {"Committed"},
                   {"Largest hole"},
                   {"Failed calls", TextColumn::Type::kNumber, true},
                   {"Process", TextColumn::Type::kText}});
  const size_t shown = std::min(limit, views.size());
  for (const SpaceView& view : views.first(shown)) {
    table.AddRow({FormatBytes(view.reserved), FormatBytes(view.committed),
                  FormatBytes(view.largest_hole.size()),
                  view.knows_failed_calls() ? FormatCount(view.failed_call_count) : "",
                  trace.ProcessLabel(view.space.process)});
  }
  table.Print(page);
  page.Paragraph(fmt::format("The first of {} follows; --process chooses another.",
                             FormatCountOf(views.size(), "process", "processes")),
                 Style::kFaint);
  page.Line();
}

}  // namespace

void PrintAddressSpaces(const Trace& trace, std::span<const SpaceView> views, size_t limit,
                        Page& page) {
  if (views.empty()) {
    return page.Paragraph(trace.vm.spaces.empty()
                              ? ExplainLackOfVmData(trace)
                              : "No process in this selection has virtual-memory calls.");
  }
  if (views.size() > 1) PrintProcessList(trace, views, limit, page);
  SpacePrinter(trace, views.front(), limit, page).Print();
}

}  // namespace tracelode
