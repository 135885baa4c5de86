#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/weight_text.h"
#include "base/text/paths.h"
#include "base/text/units.h"
#include "report/info.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

using Type = TextColumn::Type;

std::string CountOrBlank(uint64_t count) {
  return count == 0 ? "" : FormatCount(count);
}

std::string DescribeSampling(const Heap& heap) {
  if (heap.sampling == HeapSampling::kNone) return "all blocks";
  return fmt::format("one in {}", heap.sampling == HeapSampling::kByCount
                                      ? FormatCount(heap.interval)
                                      : FormatBytes(heap.interval));
}

std::string DescribeSamples(const EventTotals& totals) {
  if (totals.samples == 0) return "0";
  const std::string inferred =
      totals.inferred_samples == 0
          ? ""
          : fmt::format(", {} inferred from CPU time", FormatCount(totals.inferred_samples));
  return fmt::format("{} ({} idle, {} with a stack{})", FormatCount(totals.samples),
                     FormatCount(totals.idle_samples), FormatCount(totals.samples_with_stack),
                     inferred);
}

class InfoPrinter {
 public:
  InfoPrinter(const Trace& trace, const Summary& summary, const InfoListings& listings, Page& page)
      : trace_(trace), summary_(summary), listings_(listings), page_(page) {}

  void Print() {
    PrintOverview();
    PrintProcesses();
    if (listings_.threads) PrintThreads();
    if (listings_.modules) PrintModules();
    PrintAllocators();
    PrintProviders();
    PrintMarkerNames();
    if (listings_.markers) PrintMarkers();
    PrintProblems();
  }

 private:
  void PrintOverview() {
    const Recording& recording = trace_.recording;
    const EventTotals& totals = summary_.totals;
    for (const SourceFile& file : recording.files) {
      Fact("File", fmt::format("{} ({})", file.name, FormatBytes(file.size)));
    }
    for (const SourceFile& file : recording.original_files) Fact("Made from", file.name);
    if (!recording.host.empty()) Fact("Host", recording.host);
    if (!recording.system.empty()) {
      Fact("System",
           fmt::format("{}, {}", recording.system, FormatCountOf(recording.cpu_count, "CPU")));
    }
    if (recording.start) Fact("Start", FormatUtc(recording.start->unix_seconds, 0));
    Fact("Duration", FormatDuration(recording.duration));
    if (recording.command_end.is_known()) Fact("Command", recording.command_end.Describe());
    Fact("Records", FormatCount(recording.records));
    Fact("Samples", DescribeSamples(totals));
    Fact("Waits", FormatCount(totals.waits));
    Fact("Markers", FormatCount(totals.markers));
    const auto identified =
        std::count_if(summary_.modules.begin(), summary_.modules.end(),
                      [&](ModuleIndex module) { return trace_.modules[module].debug_id.valid(); });
    const auto named =
        std::count_if(summary_.modules.begin(), summary_.modules.end(), [&](ModuleIndex module) {
          return trace_.symbols.of_module.GetOrDefault(module).detail > SymbolDetail::kRanges;
        });
    Fact("Modules", fmt::format("{} ({} with a symbol file's identity, {} with symbols)",
                                FormatCount(summary_.modules.size()), FormatCount(identified),
                                FormatCount(named)));
    Fact("JIT code", FormatCountOf(summary_.jit_functions, "function"));
    for (const StackEventTypeIndex index : trace_.stack_event_types.indexes()) {
      const StackEventType& type = trace_.stack_event_types[index];
      Fact("Events", fmt::format("{} (--metric {})",
                                 FormatAmount(summary_.stack_event_totals[index], type.unit),
                                 trace_.strings[type.name]));
    }
    if (!trace_.vm.spaces.empty()) {
      Fact("VM events", fmt::format("{} (source: {})", FormatCount(summary_.vm_events),
                                    NameOf(trace_.vm.spaces.begin()->source)));
    }
    if (!summary_.counter_names.empty()) {
      Fact("Counters", fmt::format("{}", fmt::join(summary_.counter_names, ", ")));
    }
  }

  void PrintProcesses() {
    TextTable table({{"PID"},
                     {"Process", Type::kText},
                     {"Samples"},
                     {"With stack", Type::kNumber, true},
                     {"Waits", Type::kNumber, true},
                     {"Markers", Type::kNumber, true},
                     {"Threads", Type::kNumber, true},
                     {"Command line", Type::kText, true}});
    for (const ProcessSummary& row : Shown(summary_.processes)) {
      const Process& process = trace_.processes[row.process];
      table.AddRow({std::to_string(process.pid), trace_.ProcessTitle(row.process),
                    FormatCount(row.totals.samples), CountOrBlank(row.totals.samples_with_stack),
                    CountOrBlank(row.totals.waits), CountOrBlank(row.totals.markers),
                    CountOrBlank(row.threads.size()),
                    std::string(trace_.strings[process.command_line])});
    }
    PrintShortened(table, summary_.processes);
  }

  void PrintThreads() {
    TextTable table({{"PID"},
                     {"Process", Type::kText},
                     {"TID"},
                     {"Samples"},
                     {"Waits", Type::kNumber, true},
                     {"Markers", Type::kNumber, true},
                     {"Thread", Type::kText}});
    for (const ProcessSummary& process : summary_.processes) {
      for (const ThreadSummary& row : process.threads) {
        const Thread& thread = trace_.threads[row.thread];
        table.AddRow({std::to_string(trace_.processes[process.process].pid),
                      trace_.ProcessTitle(process.process), std::to_string(thread.tid),
                      FormatCount(row.totals.samples), CountOrBlank(row.totals.waits),
                      CountOrBlank(row.totals.markers), std::string(trace_.strings[thread.name])});
      }
    }
    PrintTable(table);
  }

  void PrintModules() {
    TextTable table({{"Module", Type::kText},
                     {"Symbol file's identity", Type::kWord},
                     {"Symbols", Type::kWord, true},
                     {"Symbol file", Type::kText, true},
                     {"Path", Type::kText, true}});
    for (const ModuleIndex index : summary_.modules) {
      const Module& module = trace_.modules[index];
      const ModuleSymbols symbols = trace_.symbols.of_module.GetOrDefault(index);
      table.AddRow(
          {std::string(trace_.ModuleName(index)),
           std::string(trace_.strings[module.build_id.valid() ? module.build_id : module.debug_id]),
           std::string(symbols.detail == SymbolDetail::kNone ? "" : NameOf(symbols.detail)),
           std::string(symbols.source.valid() ? trace_.strings[symbols.source]
                                              : BaseName(trace_.strings[module.debug_file])),
           std::string(trace_.strings[module.path])});
    }
    PrintTable(table);
  }

  void PrintAllocators() {
    TextTable table({{"Allocator", Type::kText},
                     {"Heaps"},
                     {"Data", Type::kWord},
                     {"Recorded", Type::kWord},
                     {"Blocks"},
                     {"Older frees", Type::kNumber, true}});
    for (const AllocatorSummary& row : Shown(summary_.allocators)) {
      const Heap& heap = row.first;
      table.AddRow({std::string(trace_.strings[heap.name]), FormatCount(row.heaps),
                    heap.kind == HeapKind::kSnapshots ? FormatCountOf(row.snapshots, "snapshot")
                                                      : std::string(NameOf(heap.kind)),
                    DescribeSampling(heap), FormatCount(row.blocks),
                    CountOrBlank(row.older_frees)});
    }
    PrintShortened(table, summary_.allocators);
  }

  void PrintProviders() {
    TextTable table({{"Records"}, {"Provider", Type::kText}});
    for (const EventProvider& provider : Shown(trace_.recording.providers)) {
      table.AddRow({FormatCount(provider.RecordCount()),
                    provider.name.empty() ? provider.id : provider.name});
    }
    PrintShortened(table, trace_.recording.providers);
  }

  void PrintMarkerNames() {
    TextTable table({{"Count"},
                     {"Duration", Type::kNumber, true},
                     {"Marker", Type::kText},
                     {"Provider", Type::kText, true}});
    for (const MarkerSummary& named : Shown(summary_.marker_names)) {
      table.AddRow(
          {FormatCount(named.count), named.intervals == 0 ? "" : FormatDuration(named.duration),
           std::string(trace_.strings[named.name]), std::string(trace_.strings[named.provider])});
    }
    PrintShortened(table, summary_.marker_names);
  }

  // Not a table: the fields are the point, and shortening would hide them.
  void PrintMarkers() {
    page_.Line();
    for (const Marker* marker : summary_.markers) {
      const std::string length =
          marker->is_interval
              ? fmt::format(" for {}", FormatDuration(marker->time.end - marker->time.begin))
              : "";
      page_.Paragraph(
          fmt::format("{}{}  {}  on {}", FormatTimestamp(marker->time.begin), length,
                      trace_.strings[marker->name], trace_.ThreadInProcess(marker->thread)),
          Style::kStrong);
      std::vector<std::string> fields;
      for (const MarkerField& field : trace_.markers.FieldsOf(*marker)) {
        VisitValue(field, trace_.strings, [&](auto value) {
          fields.push_back(fmt::format("{}={}", trace_.strings[field.key], value));
        });
      }
      page_.Paragraph(fmt::format("{}", fmt::join(fields, ", ")), Style::kPlain, 4);
    }
  }

  void PrintProblems() {
    page_.Line();
    if (trace_.problems.empty()) return page_.Line("No problems found.");
    page_.Line("Problems", Style::kStrong);
    for (const Problem& problem : trace_.problems) {
      page_.Line(fmt::format("  {}: {}", problem.kind, FormatCount(problem.count)),
                 Style::kWarning);
      page_.Paragraph(problem.Message(), Style::kPlain, 4);
    }
  }

  void Fact(std::string_view name, std::string_view value) {
    page_.Line(fmt::format("{:<10}{}", name, value));
  }

  template <typename Row>
  std::span<const Row> Shown(const std::vector<Row>& rows) const {
    constexpr size_t kUsualRows = 15;
    return std::span(rows).first(listings_.all_rows ? rows.size()
                                                    : std::min(rows.size(), kUsualRows));
  }

  void PrintTable(const TextTable& table) {
    page_.Line();
    table.Print(page_);
  }

  template <typename Row>
  void PrintShortened(const TextTable& table, const std::vector<Row>& rows) {
    if (rows.empty()) return;
    PrintTable(table);
    if (const size_t hidden = rows.size() - Shown(rows).size(); hidden > 0) {
      page_.Line(fmt::format("… and {} more; --all lists them.", FormatCount(hidden)),
                 Style::kFaint);
    }
  }

  const Trace& trace_;
  const Summary& summary_;
  const InfoListings& listings_;
  Page& page_;
};

}  // namespace

void PrintInfo(const Trace& trace, const Summary& summary, const InfoListings& listings,
               Page& page) {
  InfoPrinter(trace, summary, listings, page).Print();
}

}  // namespace tracelode
