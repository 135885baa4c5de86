#include "loading/loaded_trace.h"

#include "analysis/engines/speedometer_intervals.h"
#include "analysis/engines/v8_interpreter.h"
#include "analysis/objects/dominator_stacks.h"
#include "analysis/transform/compact.h"
#include "analysis/transform/runs.h"
#include "base/error.h"
#include "formats/load_trace.h"
#include "labels/label_frames.h"
#include "labels/slice_labels.h"
#include "symbols/demangle.h"
#include "symbols/search/elf_search.h"
#include "symbols/symbolizer.h"

namespace tracelode {
namespace {

Trace CompactScoredIntervals(const Trace& trace, SelectionRequest request) {
  if (request.during.empty()) request.during = ScoredIntervalGlobs(trace);
  if (request.during.empty()) {
    throw Error(
        "--compact finds no interval whose name ends in -sync or -async; name others with "
        "--during");
  }
  return Compact(trace, Selection(trace, request));
}

// pprof and Perfetto may have a symbol in the place of a name.
void DemangleNames(Trace& trace) {
  if (trace.recording.format != "pprof" && trace.recording.format != "perfetto") return;
  trace.symbols.places.ChangeRows([&](SourcePlace& place) {
    const std::string_view name = trace.strings[place.function];
    if (IsMangled(name)) place.function = trace.strings.Intern(Demangle(name));
  });
}

}  // namespace

LoadedTrace::LoadedTrace(const LoadRequest& request, Output& messages)
    : progress_(std::make_unique<Progress>(messages)),
      symbol_path_(MakeSymbolPath(request.symbols, *progress_)),
      trace_(Read(request)),
      selection_(trace_, request.is_compact ? request.selection.Widened() : request.selection) {
  if (request.finds_symbols) {
    Symbolize(trace_, SelectedFrames(trace_, selection_, request.owners), symbol_path_, *progress_);
  } else {
    std::erase_if(symbol_path_.all, [](const auto& source) { return source->is_remote(); });
  }
  NoteHiddenInterpreter(trace_);
  InsertSliceLabels(trace_);
  if (request.labels != nullptr && !request.labels->empty())
    InsertLabelFrames(*request.labels, trace_);
  if (request.needs_dominator_stacks && request.needs_dominator_stacks(trace_))
    AddDominatorStacks(trace_);
  progress_->Erase();
}

std::vector<std::string> LoadedTrace::DropUnselected(const ExtractOptions& options) {
  std::vector<std::string> notes;
  const bool had_dominator_stacks = !trace_.graphs.dominator_stacks.empty();
  trace_ = Extract(trace_, selection_, options, notes);
  if (had_dominator_stacks) AddDominatorStacks(trace_);
  selection_ = Selection(trace_, selection_.request().Widened());
  return notes;
}

Trace LoadedTrace::Read(const LoadRequest& request) const {
  const auto find_binary = [&](const perf::MappingRecord& mapping, const perf::BinaryJudge& judge) {
    SearchForElfBinary(mapping.path, mapping.build_id,
                       request.finds_symbols ? symbol_path_.all : SymbolSources(), judge);
  };
  Trace trace;
  if (request.runs.size() == 1) {
    trace =
        LoadTrace(request.runs.front().paths, *progress_, find_binary, {}, request.keeps_strings);
  } else {
    for (const RunFiles& run : request.runs)
      AppendRun(LoadTrace(run.paths, *progress_, find_binary), trace);
  }
  DemangleNames(trace);
  if (request.inspect) request.inspect(trace);
  if (request.is_compact) return CompactScoredIntervals(trace, request.selection);
  return trace;
}

}  // namespace tracelode
