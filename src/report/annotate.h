#pragma once

#include <optional>
#include <string>

#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"
#include "annotate/annotation.h"
#include "base/io/output.h"

namespace tracelode {

struct AnnotateRequest {
  Metric metric = kCpuMetric;
  std::string function;  // As for FindFunctions().
  bool as_assembly = false;
  bool as_json = false;
  std::optional<size_t> context;
  size_t most_blocks = SIZE_MAX;
};

// Of several functions that match, it shows the heaviest and names the others. Throws an Error if
// none does.
void WriteAnnotation(const Trace& trace, const Selection& selection, const CodeLocations& locations,
                     const AnnotateRequest& request, Output& out);

}  // namespace tracelode
