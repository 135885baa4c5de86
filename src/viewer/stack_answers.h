#pragma once

#include <optional>

#include "analysis/metrics/profile.h"
#include "analysis/stacks/stack_paths.h"
#include "annotate/annotation.h"
#include "base/json/json_writer.h"
#include "labels/labeller.h"
#include "viewer/flame_chart.h"
#include "viewer/function_view.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// Answers the questions about weighted stacks. Most follow one about the same selection, so it
// keeps that one's profile. Each method writes the fields of one object.
class StackAnswers {
 public:
  StackAnswers(const Trace& trace, const LabelRules& rules, CodeLocations locations)
      : trace_(trace), rules_(rules), locations_(std::move(locations)), chart_(trace) {}

  // A call tree in either direction, or the part of it under "path".
  void WriteTree(const Query& query, JsonWriter& json);
  void WriteFunctionList(const Query& query, JsonWriter& json);
  // The script functions that are innermost in most of the weight, whatever native code they call.
  void WriteScripts(const Query& query, JsonWriter& json);
  // The weight by label, if the trace is of a browser, and the problems that bear on it.
  void WriteDigest(const Query& query, JsonWriter& json);
  void WriteChart(const Query& query, JsonWriter& json);
  void WriteCall(const Query& query, JsonWriter& json);
  // One function's weight, by source line and by tier.
  void WriteFunction(const Query& query, JsonWriter& json);
  // Its text or its machine code, with their weights.
  void WriteCode(const Query& query, JsonWriter& json);
  // Its samples, or its live bytes, over time.
  void WriteFunctionHistory(const Query& query, JsonWriter& json);
  // The functions of one stack, innermost first.
  void WriteStack(const Query& query, JsonWriter& json);

 private:
  FunctionView& ViewFor(const Query& query);
  // The selection's paths, narrowed by the search and the focus. Valid until the next call.
  std::span<const WeightedPath> PathsFor(const Query& query);
  void WriteTotals(const Query& query, std::span<const WeightedPath> shown, JsonWriter& json) const;

  const Trace& trace_;
  const LabelRules& rules_;
  CodeLocations locations_;
  FlameChart chart_;
  std::optional<FunctionView> view_;
  std::optional<Labeller> labeller_;  // Of the view's functions.
  SelectionRequest request_;
  std::optional<std::string> metric_;  // As the query named it.
  Profile profile_;
  std::optional<WeightedPaths> paths_;  // Of the profile, in the view.
  WeightedPaths narrowed_;
};

}  // namespace tracelode::viewer
