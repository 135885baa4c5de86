#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/metric.h"
#include "analysis/selected_frames.h"
#include "analysis/selection.h"
#include "cli/command.h"
#include "cli/symbol_arguments.h"
#include "trace/trace.h"

namespace tracelode::cli {

struct SelectedTrace {
  Trace trace;
  Selection selection;
};

// The traces and the selection, which every command that reads a trace takes in the same way.
class TraceArguments {
 public:
  void AddOptionsTo(std::vector<Option>& options);

  // It throws a UsageError. Call it before Load(), so that a mistake costs no waiting.
  const Metric& ChosenMetric(const Metric& by_default = kCpuMetric) const;

  bool names_metric() const { return metric_.has_value(); }

  // Reads the trace, and names the frames of the selected `owners`.
  SelectedTrace Load(const Console& console, StackOwners owners) const;
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  SelectionRequest Request() const;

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
  SymbolArguments symbols_;
  bool no_symbols_ = false;
};

// A number from 1 to `highest`.
uint64_t ParseNumberUpTo(uint64_t highest, std::string_view option, const std::string& text);

// The value of --limit. 0 is no limit.
size_t ParseLimit(const std::string& text);

// The one line that commands other than `info` print about a trace's problems, if it has any.
void MentionProblems(const ProblemList& problems, const Console& console);

}  // namespace tracelode::cli
