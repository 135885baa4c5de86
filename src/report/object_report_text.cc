#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "analysis/objects/snapshot_choice.h"
#include "base/text/paths.h"
#include "base/text/units.h"
#include "report/object_report.h"
#include "report/text_parts.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

std::string WithPlace(std::string_view name, std::string_view url, uint32_t line) {
  if (url.empty()) return std::string(name);
  url = url.substr(0, url.find('?'));
  return fmt::format("{} ({}:{})", name, url.starts_with("node:") ? url : BaseName(url), line);
}

std::string WithPlace(std::string_view name, const HeapGraph& graph, uint32_t index) {
  const ScriptPlace& place = graph.places[index];
  return WithPlace(name, graph.names[place.url], place.line);
}

std::string SignedBytes(int64_t change) {
  return (change < 0 ? "-" : change > 0 ? "+" : "") + FormatBytes(std::abs(change));
}

std::string SignedCount(int64_t change) {
  return (change > 0 ? "+" : "") + FormatCount(change);
}

std::string Quoted(const Trace& trace, const GraphSnapshot& snapshot) {
  return fmt::format("'{}'", trace.strings[snapshot.name]);
}

bool IsFromRecording(const Trace& trace) {
  const Recording& recording = trace.recording;
  return recording.format != "heapsnapshot" && recording.original_format != "heapsnapshot";
}

void PrintHeading(const ObjectReport& report, Page& page) {
  const Trace& trace = report.trace;
  const GraphSnapshot& snapshot = report.heap.snapshot;
  std::string title = "Snapshot " + Quoted(trace, snapshot);
  if (IsFromRecording(trace)) {
    title += fmt::format(" of {} at {}", trace.ThreadInProcess(snapshot.thread),
                         FormatDuration(snapshot.time));
  }
  page.Paragraph(fmt::format("{}: {} in {}", title,
                             FormatBytes(report.heap.dominators.retained_bytes[HeapGraph::kRoot]),
                             FormatCountOf(report.heap.graph.size(), "object")),
                 Style::kStrong);
  if (report.detached.count == 0 || report.question.retainers_of) return;
  page.Paragraph(fmt::format("Detached DOM trees, which are in no document, take {} in {}. "
                             "--retainers 'Detached *' shows who keeps them.",
                             FormatBytes(report.detached.bytes),
                             FormatCountOf(report.detached.count, "object")),
                 Style::kWarning);
}

void PrintGrowthSummary(const ObjectReport& report, const HeapGrowth& growth, Page& page) {
  const ClassGrowth& total = growth.total;
  const std::string since = Quoted(report.trace, *report.question.since);
  const std::string added = fmt::format("{} in {}", FormatBytes(total.added.bytes),
                                        FormatCountOf(total.added.count, "object"));
  if (report.question.until != nullptr) {
    return page.Paragraph(fmt::format("Made between {} and {}, and still there: {}.", since,
                                      Quoted(report.trace, *report.question.until), added));
  }
  const std::string change =
      fmt::format("Since {}: {}.", since, SignedBytes(total.after.bytes - total.before.bytes));
  page.Paragraph(
      growth.is_one_heap
          ? fmt::format("{} New: {}.", change, added)
          : change +
                " The snapshots are of different heaps or in the wrong order, so the "
                "paths show where the classes that grew are kept, and not which objects are new.");
}

void PrintMakers(const ObjectReport& report, const Makers& makers, Page& page) {
  for (const Makers::Maker& maker : makers.functions) {
    const FunctionInfo function = report.functions.Describe(maker.function);
    page.Paragraph(
        fmt::format("Allocated by {}: at least {} of the {} that V8 sampled here.",
                    WithPlace(function.name, function.url, function.line),
                    FormatCount(maker.least_count), FormatCountOf(makers.sampled_count, "object")),
        Style::kPlain, 2);
  }
}

void PrintKeepers(const ObjectReport& report, Page& page) {
  const HeapAnalysis& heap = report.heap;
  for (size_t number = 0; number < report.keepers.size(); ++number) {
    const Keeper& keeper = report.keepers[number];
    page.Line();
    page.Paragraph(fmt::format("{}. {}{}, kept by", number + 1, FormatBytes(keeper.kept.bytes),
                               report.growth ? " of new objects" : ""),
                   Style::kStrong);
    TextTable table({{"Bytes"}, {"Objects"}, {"Path from the root", TextColumn::Type::kText}});
    for (const KeeperStep& reached : keeper.path) {
      const PathStep& step = heap.paths.steps[reached.step];
      const uint32_t place = step.kind.valid() ? heap.kinds.kinds[step.kind].place : 0;
      table.AddRow({FormatBytes(reached.bytes), FormatCount(reached.count),
                    WithPlace(DescribeStep(step, heap.graph, heap.kinds), heap.graph, place)});
    }
    if (keeper.path.empty()) table.AddRow({"", "", "(the engine's own roots)"});
    table.Print(page);
    PrintMakers(report, report.makers[number], page);
  }
  if (report.omitted_keepers == 0) return;
  page.Paragraph(fmt::format("… and {}; --paths shows more.",
                             FormatCountOf(report.omitted_keepers, "lighter path")),
                 Style::kFaint);
}

void PrintClasses(const ObjectReport& report, Page& page) {
  const size_t shown = std::min(report.classes.size(), report.question.most_classes);
  const auto whole = static_cast<int64_t>(report.heap.dominators.retained_bytes[HeapGraph::kRoot]);
  TextTable table({{"Retained"}, {""}, {"Self"}, {"Objects"}, {"Class", TextColumn::Type::kText}});
  for (const ClassTotal& total : std::span(report.classes).first(shown)) {
    const ObjectClass& known = report.heap.kinds.classes[total.object_class];
    table.AddRow({FormatBytes(total.retained_bytes), FormatPercent(total.retained_bytes, whole),
                  FormatBytes(total.self.bytes), FormatCount(total.self.count),
                  WithPlace(known.name, report.heap.graph, known.place)});
  }
  table.Print(page);
  PrintOmitted(report.classes.size() - shown, "other", page);
}

void PrintChangedClasses(const ObjectReport& report, const HeapGrowth& growth, Page& page) {
  if (growth.classes.empty()) return page.Paragraph("No class has changed.");
  const size_t shown = std::min(growth.classes.size(), report.question.most_classes);
  TextTable table({{"Change"},
                   {"Objects"},
                   {"New"},
                   {"New objects"},
                   {"Now", TextColumn::Type::kNumber, true},
                   {"Class", TextColumn::Type::kText}});
  for (const ClassGrowth& row : std::span(growth.classes).first(shown)) {
    table.AddRow({SignedBytes(row.after.bytes - row.before.bytes),
                  SignedCount(row.after.count - row.before.count),
                  growth.is_one_heap ? FormatBytes(row.added.bytes) : "",
                  growth.is_one_heap ? FormatCount(row.added.count) : "",
                  FormatBytes(row.after.bytes), WithPlace(row.name, row.url, row.line)});
  }
  table.Print(page);
  PrintOmitted(growth.classes.size() - shown, "other", page);
}

}  // namespace

void PrintObjectReport(const ObjectReport& report, Page& page) {
  PrintHeading(report, page);
  if (report.growth) PrintGrowthSummary(report, *report.growth, page);
  if (const std::optional<std::string>& name = report.question.retainers_of) {
    page.Paragraph(
        fmt::format("{}: {}, which retain {}.", *name,
                    FormatCountOf(report.asked_for.count, report.growth ? "new object" : "object"),
                    FormatBytes(report.asked_for.bytes)));
    return PrintKeepers(report, page);
  }
  PrintKeepers(report, page);
  page.Line();
  if (report.growth) {
    PrintChangedClasses(report, *report.growth, page);
  } else {
    PrintClasses(report, page);
  }
}

void PrintSnapshotList(const Trace& trace, Page& page) {
  TextTable table({{"Snapshot"},
                   {"Time"},
                   {"Size"},
                   {"Name", TextColumn::Type::kText},
                   {"Of", TextColumn::Type::kText}});
  for (const GraphSnapshot& snapshot : trace.graphs.snapshots) {
    table.AddRow({FormatCount(NumberOf(trace, snapshot)),
                  IsFromRecording(trace) ? FormatDuration(snapshot.time) : "",
                  FormatBytes(snapshot.graph->TotalBytes()),
                  std::string(trace.strings[snapshot.name]),
                  trace.ThreadInProcess(snapshot.thread)});
  }
  table.Print(page);
}

}  // namespace tracelode
