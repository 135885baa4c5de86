#pragma once

#include <span>
#include <vector>

#include "analysis/metrics/metric.h"
#include "analysis/stacks/stack_paths.h"
#include "labels/labeller.h"

namespace tracelode::viewer {

// The trace's problems that can change the answer which these stacks give. One of a kind that is
// not known here always can.
std::vector<const Problem*> RelevantProblems(const Trace& trace, const Metric& metric,
                                             std::span<const WeightedPath> paths,
                                             const Functions& functions, Labeller& labeller);

}  // namespace tracelode::viewer
