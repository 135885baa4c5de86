#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"
#include "analysis/stacks/flat_profile.h"
#include "base/io/output.h"

namespace tracelode {

enum class ReportView { kFlat, kTree, kInverted, kCallers, kWakers, kCounters };

struct ReportRequest {
  Metric metric = kCpuMetric;
  ReportView view = ReportView::kFlat;
  Grouping grouping = Grouping::kByFunction;
  bool as_json = false;
  std::string function;                // Whose callers to show.
  std::optional<std::string> counter;  // Whose growth to explain.
  FlatOrder order = FlatOrder::kBySelf;
  size_t limit = SIZE_MAX;  // For lists.
  double min_share = 0;     // For trees.
};

void WriteReport(const Trace& trace, const Selection& selection, const ReportRequest& request,
                 Output& out);

}  // namespace tracelode
