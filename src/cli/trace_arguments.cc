#include "cli/trace_arguments.h"

#include <fmt/format.h>

#include "analysis/engines/speedometer_intervals.h"
#include "analysis/engines/v8_interpreter.h"
#include "analysis/metrics/heap_metrics.h"
#include "analysis/transform/compact.h"
#include "analysis/transform/runs.h"
#include "base/error.h"
#include "base/io/folders.h"
#include "base/io/progress.h"
#include "base/text/units.h"
#include "cli/values.h"
#include "formats/file_format.h"
#include "formats/load_trace.h"
#include "formats/run_folder.h"
#include "labels/label_file.h"
#include "labels/label_frames.h"
#include "symbols/search/elf_search.h"
#include "symbols/symbolizer.h"

namespace tracelode::cli {
namespace {

WaitPart ParseWaitPart(const std::string& text) {
  if (const std::optional<WaitPart> part = FindWaitPart(text)) return *part;
  throw UsageError(fmt::format("--state is blocked or runnable, not '{}'", text));
}

}  // namespace

void TraceArguments::AddOptionsTo(std::vector<Option>& options) {
  options.push_back({"TRACE", "", "One recording: its files, plain or in zip or gzip", &paths_});
  AddSelectionTo(options);
}

void TraceArguments::AddSelectionTo(std::vector<Option>& options) {
  const std::vector<Option> selection = {
      WithChoices(
          {"--metric", "M",
           "cpu (the default), wait (time off the CPU), wall\n(both), heap-total, heap-live, "
           "heap-retained,\nheap-peak, heap-older-frees, vm-reserved,\nvm-committed, faults, or an "
           "event of a perf.data",
           &metric_},
          StandardMetricNames()),
      {"--process", "NAME|PID", "Only these processes; globs work; may repeat", &processes_},
      {"--thread", "NAME|TID", "Only these threads; globs work; may repeat", &threads_},
      {"--from", "T", "From this long after the start, as in 1.5s or 200ms", &from_},
      {"--to", "T", "Up to this long after the start", &to_},
      {"--during", "GLOB", "Only inside these markers, in their process", &during_},
      {"--allocator", "NAME", "Only these heaps, as in js; globs work; may repeat", &allocators_},
      {"--idle", "", "Include the samples of idle CPUs", &idle_},
      WithChoices({"--state", "S", "Only the blocked or only the runnable part of waits", &state_},
                  {"blocked", "runnable"}),
      {"--open-waits", "",
       "Include idle threads' waits, and those that began\nbefore the recording", &open_waits_},
      {"--compact", "",
       "Only Speedometer's scored intervals, with threads\nmerged by name; TRACE may be a folder "
       "of cycles",
       &compact_},
      {"--labels", "FILE",
       "Insert label frames by TOML rules, or by the\nbuilt-in ones if FILE is 'default'; may "
       "repeat",
       &labels_},
  };
  for (Option option : selection) {
    option.group = "Selection";
    options.push_back(std::move(option));
  }
  symbols_.AddOptionsTo(options);
  options.push_back(
      {"--no-symbols", "", "Look for none; a .tlode file keeps its own", &no_symbols_, "Symbols"});
}

Metric TraceArguments::ChosenMetric(const Metric& by_default) const {
  Metric metric = by_default;
  if (!allocators_.empty()) metric = kHeapLiveMetric;
  if (state_ || open_waits_) metric = kWaitMetric;
  if (metric_) metric = MetricNamed(*metric_);
  if (state_ && !metric.filters.wait_part) throw UsageError("--state goes with --metric wait");
  if (open_waits_ && !metric.filters.open_waits)
    throw UsageError("--open-waits goes with --metric wait or wall");
  if (!allocators_.empty() && !metric.filters.allocators)
    throw UsageError("--allocator goes with a heap metric");
  if (compact_ && metric.weighs_memory()) {
    throw UsageError("--compact keeps no memory data; use --during '*-sync' --during '*-async'");
  }
  return metric;
}

const LabelRules& TraceArguments::Rules() const {
  if (!rules_) rules_ = ReadLabelFiles(labels_);
  return *rules_;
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

SelectedTrace TraceArguments::Load(const Console& console, StackOwners owners,
                                   const Inspect& inspect) const {
  const bool names_runs = std::all_of(paths_.begin(), paths_.end(), [](const std::string& path) {
    return IsFolder(path) || IsTlodeFile(path);
  });
  if (!compact_ || !names_runs) return LoadRuns({{"", paths_}}, console, owners, inspect);
  std::vector<RunFiles> runs;
  for (const std::string& path : paths_) {
    for (RunFiles& run : RunsAt(path)) runs.push_back(std::move(run));
  }
  return LoadRuns(runs, console, owners, inspect);
}

SelectedTrace TraceArguments::LoadRun(const RunFiles& run, const Console& console,
                                      StackOwners owners, const Inspect& inspect) const {
  Rules();  // A mistake in them is not the run's.
  try {
    return LoadRuns({run}, console, owners, inspect);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(run.name) != std::string_view::npos) throw;
    throw Error(fmt::format("{}: {}", run.name, error.what()));
  }
}

SelectedTrace TraceArguments::LoadRuns(const std::vector<RunFiles>& runs, const Console& console,
                                       StackOwners owners, const Inspect& inspect) const {
  SelectionRequest request = Request();
  if (no_symbols_ && symbols_.names_locations()) {
    throw UsageError("choose one of --symbols and --no-symbols");
  }
  const LabelRules& rules = Rules();
  Progress progress(console.messages);
  const SymbolPath symbol_path = symbols_.Path(runs.front().paths, progress);
  const auto find_binary = [&](const perf::MappingRecord& mapping, const perf::BinaryJudge& judge) {
    SearchForElfBinary(mapping.path, mapping.build_id,
                       no_symbols_ ? SymbolSources() : symbol_path.all, judge);
  };

  Trace trace;
  if (runs.size() == 1) {
    trace = LoadTrace(runs.front().paths, progress, find_binary);
  } else {
    for (const RunFiles& run : runs) AppendRun(LoadTrace(run.paths, progress, find_binary), trace);
  }
  if (metric_) FindMetric(trace, *metric_);  // Only the trace can tell that a name is wrong.
  if (inspect) inspect(trace);
  if (compact_) {
    if (request.during.empty()) request.during = ScoredIntervalGlobs(trace);
    if (request.during.empty()) {
      throw Error(
          "--compact finds no interval whose name ends in -sync or -async; name others with "
          "--during");
    }
    trace = Compact(trace, Selection(trace, request));
    request = request.Widened();
  }
  Selection selection(trace, std::move(request));
  if (!no_symbols_) {
    Symbolize(trace, SelectedFrames(trace, selection, owners), symbol_path, progress);
  }
  NoteHiddenInterpreter(trace);
  if (!rules.empty()) InsertLabelFrames(rules, trace);
  return {std::move(trace), std::move(selection)};
}

void SelectedTrace::DropUnselected(const ExtractOptions& options, const Console& console) {
  const SelectionRequest request = selection.request();

  std::vector<std::string> notes;
  trace = Extract(trace, selection, options, notes);
  selection = Selection(trace, request.Widened());
  for (const std::string& note : notes) console.Tell(note);
}

void MentionProblems(const ProblemList& problems, const Console& console, std::string_view owner) {
  if (problems.empty()) return;
  std::vector<std::string> counts;
  for (const Problem& problem : problems) {
    counts.push_back(fmt::format("{} {}", problem.kind, FormatCount(problem.count)));
  }
  console.out.Flush();
  console.Tell(fmt::format("{} has {} ({}); 'tracelode info' explains", owner,
                           FormatCountOf(counts.size(), "problem"), fmt::join(counts, "; ")));
}

}  // namespace tracelode::cli
