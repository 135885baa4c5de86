#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "analysis/engines/deoptimisations.h"
#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"
#include "analysis/stacks/flat_profile.h"
#include "base/io/output.h"
#include "compare/breakdown.h"
#include "compare/comparison.h"

namespace tracelode {

enum class ReportView { kFlat, kTree, kInverted, kCallers, kWakers, kCounters, kTasks };

struct ReportRequest {
  Metric metric = kCpuMetric;
  ReportView view = ReportView::kFlat;
  Grouping grouping = Grouping::kByFunction;
  std::optional<Basis> basis;  // Without these two, a browser gets a report of its own.
  std::optional<ShownFrames> frames;
  const LabelRules* rules = nullptr;  // For what is counted by label.
  bool as_json = false;
  std::string function;                // Whose callers to show.
  std::optional<std::string> counter;  // Whose growth to explain.
  FlatOrder order = FlatOrder::kBySelf;
  size_t limit = SIZE_MAX;  // For lists.
  double min_share = 0;     // For trees.
};

struct FlatReport {
  FlatProfile flat;
  Breakdown labels;  // Only for a browser.
  std::vector<Deoptimisations> deoptimisations;
};

void WriteReport(const Trace& trace, const Selection& selection, const ReportRequest& request,
                 Output& out);

}  // namespace tracelode
