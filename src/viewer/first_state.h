#pragma once

#include <string>

#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"

namespace tracelode::viewer {

// The end of the address that the page opens with. What the command line leaves open is chosen so
// that the first screen answers: a metric that has data, and a browser's busiest page.
std::string FirstState(const Trace& trace, const Selection& selection, const Metric* metric);

}  // namespace tracelode::viewer
