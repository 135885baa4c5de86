#pragma once

#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"
#include "annotate/annotation.h"
#include "labels/label_file.h"
#include "trace/model/trace.h"
#include "viewer/page_server.h"

namespace tracelode::viewer {

// docs/guides/viewer.md has the routes. The trace must outlive the result.
PageServer::Answerer AnswersAbout(const Trace& trace, const LabelRules& rules = DefaultLabelRules(),
                                  const CodeLocations& locations = {});

// The page opens at the selection. Without a metric, it is the first
// that the trace has data for. The trace must outlive the server.
PageServer ServeTrace(const Trace& trace, const Selection& selection, const Metric* metric,
                      const LabelRules& rules, const CodeLocations& locations, uint16_t port);

}  // namespace tracelode::viewer
