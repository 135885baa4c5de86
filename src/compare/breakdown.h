#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/metrics/profile.h"
#include "labels/labeller.h"

// A profile's weight split into rows that add up to it.
namespace tracelode {

struct NamedWeight {
  std::string name;
  Weight weight;
};

// The heaviest first, but what has no label last.
using Breakdown = std::vector<NamedWeight>;

// The rows that a stack counts under.
std::string_view LabelRowOf(Labeller& labeller, StackIndex stack);
std::string_view ModuleRowOf(const Trace& trace, StackIndex stack);

using RowOfStack = std::function<std::string_view(StackIndex stack)>;

Breakdown BreakDown(std::span<const WeightedStack> stacks, const RowOfStack& row_of);
Breakdown BreakDownByLabel(std::span<const WeightedStack> stacks, Labeller& labeller);
// By the metric's subject, which must be `subject`. Otherwise it throws a UsageError.
Breakdown BreakDownBySubject(const Trace& trace, const Metric& metric, const Selection& selection,
                             std::string_view subject);

}  // namespace tracelode
