#include "cli/trace_arguments.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analysis/metrics/heap_metrics.h"
#include "base/error.h"
#include "base/io/folders.h"
#include "cli/values.h"
#include "formats/file_format.h"
#include "labels/label_file.h"

namespace tracelode::cli {
namespace {

WaitPart ParseWaitPart(const std::string& text) {
  if (const std::optional<WaitPart> part = FindWaitPart(text)) return *part;
  throw UsageError(fmt::format("--state is blocked or runnable, not '{}'", text));
}

}  // namespace

void TraceArguments::AddOptionsTo(std::vector<Option>& options) {
  options.push_back({"TRACE", "", "One recording: its files, plain or compressed", &paths_});
  options.push_back(
      {"--keep-strings", "", "Read a .heapsnapshot's strings, which are private", &keep_strings_});
  AddSelectionTo(options);
}

void TraceArguments::AddSourceOptionTo(std::vector<Option>& options) {
  options.push_back({"--source", "[FROM=]DIR",
                     "A folder of source files; with FROM=, it replaces\n"
                     "the build's folder FROM; may repeat",
                     &source_locations_, "Symbols"});
}

void TraceArguments::AddSelectionTo(std::vector<Option>& options) {
  const std::vector<Option> selection = {
      WithChoices(
          {"--metric", "M",
           "cpu (the default), wait (time off the CPU), wall\n(both), heap-total, heap-live, "
           "heap-retained,\nheap-peak, heap-older-frees, heap-graph,\nvm-reserved, vm-committed, "
           "faults, or one of the\ntrace's own that info lists, such as disk",
           &metric_},
          StandardMetricNames()),
      {"--process", "NAME|PID",
       "Only these processes, also by role or site; globs\nwork; may repeat", &processes_},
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
  options.push_back({"--no-symbols", "", "Look up no symbols; names in a .tlode file stay",
                     &no_symbols_, "Symbols"});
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

Metric TraceArguments::ChosenMetric(const Trace& trace) const {
  Metric metric = MetricIn(trace, ChosenMetric(DefaultMetricOf(trace)));
  if (metric.data == MetricData::kStackEvents && (state_ || !allocators_.empty())) {
    throw UsageError(fmt::format("this file has only the total of {}, so {} does not apply",
                                 metric.name, state_ ? "--state" : "--allocator"));
  }
  return metric;
}

const LabelRules& TraceArguments::Rules() const {
  if (!rules_) rules_ = ReadLabelFiles(labels_);
  return *rules_;
}

const LabelRules& TraceArguments::RulesOrDefault() const {
  return Rules().empty() ? DefaultLabelRules() : Rules();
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

LoadedTrace TraceArguments::Load(const Console& console, StackOwners owners,
                                 const Inspect& inspect) const {
  const auto names_runs = [](const std::string& path) {
    return IsFolder(path) || IsWholeRecording(path);
  };
  if (!compact_ || !std::all_of(paths_.begin(), paths_.end(), names_runs))
    return LoadRuns({{"", paths_}}, console, owners, inspect);
  std::vector<RunFiles> runs;
  for (const std::string& path : paths_) {
    for (RunFiles& run : RunsAt(path)) runs.push_back(std::move(run));
  }
  return LoadRuns(runs, console, owners, inspect);
}

LoadedTrace TraceArguments::LoadRun(const RunFiles& run, const Console& console, StackOwners owners,
                                    const Inspect& inspect) const {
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

LoadedTrace TraceArguments::LoadRuns(const std::vector<RunFiles>& runs, const Console& console,
                                     StackOwners owners, const Inspect& inspect) const {
  const SelectionRequest selection = Request();
  if (no_symbols_ && symbols_.names_locations())
    throw UsageError("choose one of --symbols and --no-symbols");
  const auto check = [&](const Trace& trace) {
    if (metric_) FindMetric(trace, *metric_);  // Only the trace can tell that a name is wrong.
    if (inspect) inspect(trace);
  };
  const auto needs_dominator_stacks = [&](const Trace& trace) {
    if (trace.graphs.snapshots.empty()) return false;
    return !skips_dominator_stacks_ && (owners != StackOwners::kWeighedEvents ||
                                        ChosenMetric(trace).data == MetricData::kHeapGraphs);
  };
  return {{.runs = runs,
           .selection = selection,
           .symbols = symbols_.Request(runs.front().paths),
           .finds_symbols = !no_symbols_,
           .owners = owners,
           .is_compact = compact_,
           .keeps_strings = keep_strings_,
           .needs_dominator_stacks = needs_dominator_stacks,
           .labels = &Rules(),
           .inspect = check},
          console.messages};
}

}  // namespace tracelode::cli
