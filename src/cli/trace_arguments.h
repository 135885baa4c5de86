#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/metrics/metric.h"
#include "cli/command.h"
#include "cli/symbol_arguments.h"
#include "loading/loaded_trace.h"
#include "symbols/sources/source_path.h"

namespace tracelode::cli {

// The traces and the selection, which every command that reads a trace takes in the same way.
class TraceArguments {
 public:
  void AddOptionsTo(std::vector<Option>& options);
  // All but the traces themselves.
  void AddSelectionTo(std::vector<Option>& options);
  // For a command that shows source code. Sources() throws an Error if a folder is wrong.
  void AddSourceOptionTo(std::vector<Option>& options);
  SourcePath Sources() const { return MakeSourcePath(source_locations_, symbols_.Request(paths_)); }

  // It throws a UsageError. Call it before Load(), so that a mistake costs no waiting.
  Metric ChosenMetric(const Metric& by_default = kCpuMetric) const;
  // Whether a flag names or implies one.
  bool chooses_metric() const { return metric_ || state_ || open_waits_ || !allocators_.empty(); }
  // The same once the trace is known, which then decides the default.
  Metric ChosenMetric(const Trace& trace) const;

  // Sees a trace as it was read, before it is compacted or labelled.
  using Inspect = std::function<void(const Trace&)>;

  // Reads the trace, and names the frames of the selected `owners`.
  LoadedTrace Load(const Console& console, StackOwners owners, const Inspect& inspect = {}) const;
  // The same for one of several runs. Its errors name it.
  LoadedTrace LoadRun(const RunFiles& run, const Console& console, StackOwners owners,
                      const Inspect& inspect = {}) const;
  // For a command that weighs no stacks by the metric heap-graph.
  void SkipDominatorStacks() { skips_dominator_stacks_ = true; }

  // Those of --labels.
  const LabelRules& Rules() const;
  const LabelRules& RulesOrDefault() const;
  bool is_compact() const { return compact_; }
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  SelectionRequest Request() const;
  LoadedTrace LoadRuns(const std::vector<RunFiles>& runs, const Console& console,
                       StackOwners owners, const Inspect& inspect) const;

  std::vector<std::string> paths_;
  std::optional<std::string> metric_;
  std::vector<std::string> processes_;
  std::vector<std::string> threads_;
  std::optional<std::string> from_;
  std::optional<std::string> to_;
  std::vector<std::string> during_;
  std::vector<std::string> allocators_;
  bool idle_ = false;
  std::optional<std::string> state_;
  bool open_waits_ = false;
  bool compact_ = false;
  bool keep_strings_ = false;
  bool skips_dominator_stacks_ = false;
  std::vector<std::string> labels_;
  mutable std::optional<LabelRules> rules_;
  SymbolArguments symbols_;
  std::vector<std::string> source_locations_;
  bool no_symbols_ = false;
};

}  // namespace tracelode::cli
