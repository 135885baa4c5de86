#include "cli/trace_arguments.h"

#include <fmt/format.h>

#include "analysis/heap_metrics.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "formats/load_trace.h"
#include "symbols/binary_search.h"
#include "symbols/symbolizer.h"

namespace tracelode::cli {
namespace {

TimeNs ParseTime(std::string_view option, const std::string& text) {
  const std::optional<int64_t> time = ParseDuration(text);
  if (!time) {
    throw UsageError(
        fmt::format("{} needs a time with a unit, such as 1.5s or 200ms, not '{}'", option, text));
  }
  return *time;
}

WaitPart ParseWaitPart(const std::string& text) {
  if (const std::optional<WaitPart> part = FindWaitPart(text)) return *part;
  throw UsageError(fmt::format("--state is blocked or runnable, not '{}'", text));
}

}  // namespace

void TraceArguments::AddOptionsTo(std::vector<Option>& options) {
  options.push_back({"TRACE", "", "One recording: its files, plain or in zip or gzip", &paths_});
  const std::vector<Option> selection = {
      {"--metric", "M",
       "cpu (samples; the default), wait (time off the CPU),\nheap-total, heap-live, "
       "heap-retained, heap-peak,\nheap-older-frees, vm-reserved or vm-committed",
       &metric_},
      {"--process", "NAME|PID", "Only these processes; globs work; may repeat", &processes_},
      {"--thread", "NAME|TID", "Only these threads; globs work; may repeat", &threads_},
      {"--from", "T", "From this long after the start, as in 1.5s or 200ms", &from_},
      {"--to", "T", "Up to this long after the start", &to_},
      {"--during", "GLOB", "Only inside these markers, in their process", &during_},
      {"--allocator", "NAME", "Only these heaps, as in js; globs work; may repeat", &allocators_},
      {"--idle", "", "Include the samples of idle CPUs", &idle_},
      {"--state", "S", "Only the blocked or only the runnable part of waits", &state_},
      {"--open-waits", "", "Include waits that the recording's edges cut off", &open_waits_},
  };
  for (Option option : selection) {
    option.group = "Selection";
    options.push_back(std::move(option));
  }
  symbols_.AddOptionsTo(options);
  options.push_back(
      {"--no-symbols", "", "Look for none; a .tlode file keeps its own", &no_symbols_, "Symbols"});
}

const Metric& TraceArguments::ChosenMetric(const Metric& by_default) const {
  const bool is_about_waits = state_ || open_waits_;
  const Metric& implied = is_about_waits        ? kWaitMetric
                          : allocators_.empty() ? by_default
                                                : kHeapLiveMetric;
  const Metric& metric = metric_ ? FindMetric(*metric_) : implied;
  if (is_about_waits && &metric != &kWaitMetric) {
    throw UsageError("--state and --open-waits go with --metric wait");
  }
  if (!allocators_.empty() && !IsHeapMetric(metric))
    throw UsageError("--allocator goes with a heap metric");
  return metric;
}

SelectionRequest TraceArguments::Request() const {
  SelectionRequest request = {.processes = processes_,
                              .threads = threads_,
                              .during = during_,
                              .allocators = allocators_,
                              .include_idle = idle_,
                              .include_open_waits = open_waits_};
  if (from_) request.time.begin = ParseTime("--from", *from_);
  if (to_) request.time.end = ParseTime("--to", *to_);
  if (request.time.empty()) throw UsageError("--from must be earlier than --to");
  if (state_) request.wait_part = ParseWaitPart(*state_);
  return request;
}

SelectedTrace TraceArguments::Load(const Console& console, StackOwners owners) const {
  SelectionRequest request = Request();
  if (no_symbols_ && symbols_.names_locations()) {
    throw UsageError("choose one of --symbols and --no-symbols");
  }
  Progress progress(console.messages);
  const SymbolPath symbol_path = symbols_.Path(paths_, progress);

  Trace trace = LoadTrace(
      paths_, progress, [&](const perf::MappingRecord& mapping, const perf::BinaryJudge& judge) {
        SearchForElfBinary(mapping.path, mapping.build_id,
                           no_symbols_ ? SymbolSources() : symbol_path.all, judge);
      });
  Selection selection(trace, std::move(request));
  if (!no_symbols_)
    Symbolize(trace, SelectedFrames(trace, selection, owners), symbol_path, progress);
  return {std::move(trace), std::move(selection)};
}

uint64_t ParseNumberUpTo(uint64_t highest, std::string_view option, const std::string& text) {
  const std::optional<uint64_t> number = ParseDecimal(text);
  if (!number || *number == 0 || *number > highest) {
    throw UsageError(
        fmt::format("{} needs a number from 1 to {}, not '{}'", option, highest, text));
  }
  return *number;
}

size_t ParseLimit(const std::string& text) {
  const std::optional<uint64_t> limit = ParseDecimal(text);
  if (!limit) throw UsageError(fmt::format("--limit needs a whole number, not '{}'", text));
  return *limit == 0 ? SIZE_MAX : *limit;
}

void MentionProblems(const ProblemList& problems, const Console& console) {
  if (problems.empty()) return;
  std::vector<std::string> counts;
  for (const Problem& problem : problems) {
    counts.push_back(
        fmt::format("{} {}", problem.kind, FormatCount(static_cast<int64_t>(problem.count))));
  }
  console.out.Flush();
  console.Tell(fmt::format("the trace has {} ({}); 'tracelode info' explains",
                           FormatCountOf(counts.size(), "problem"), fmt::join(counts, "; ")));
}

}  // namespace tracelode::cli
