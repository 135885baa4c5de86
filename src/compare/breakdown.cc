#include "compare/breakdown.h"

#include <fmt/format.h>

#include <map>

#include "base/containers/search.h"
#include "base/error.h"
#include "compare/comparison.h"

namespace tracelode {
namespace {

Breakdown Ranked(const std::map<std::string_view, Weight>& weights) {
  Breakdown rows;
  for (const auto& [name, weight] : weights) rows.push_back({std::string(name), weight});
  SortBy(rows, [](const NamedWeight& row) {
    return std::pair(row.name == kUnlabelled, -row.weight.value);
  });
  return rows;
}

}  // namespace

std::string_view LabelRowOf(Labeller& labeller, StackIndex stack) {
  const std::string_view label = labeller.LabelOf(stack);
  return label.empty() ? kUnlabelled : label;
}

std::string_view ModuleRowOf(const Trace& trace, StackIndex stack) {
  if (!stack.valid()) return "[no stack]";
  const Frame& frame = trace.frames[trace.stacks.last(stack)];
  if (frame.type() == Frame::Type::kNative) return trace.ModuleName(frame.module());
  if (frame.type() != Frame::Type::kJit) return kUnnamed;
  const JitFunction& function = trace.jit_functions[frame.jit_function()];
  if (function.kind == CodeKind::kKernel) return kKernelTime;
  if (function.kind == CodeKind::kUnknown) return "[unknown module]";
  return trace.strings[function.name] == kUnsampledTime ? kUnsampledTime : "[generated code]";
}

Breakdown BreakDown(std::span<const WeightedStack> stacks, const RowOfStack& row_of) {
  std::map<std::string_view, Weight> weights;
  for (const WeightedStack& entry : stacks) weights[row_of(entry.stack)] += entry.weight;
  return Ranked(weights);
}

Breakdown BreakDownByLabel(std::span<const WeightedStack> stacks, Labeller& labeller) {
  return BreakDown(stacks, [&](StackIndex stack) { return LabelRowOf(labeller, stack); });
}

Breakdown BreakDownBySubject(const Trace& trace, const Metric& metric, const Selection& selection,
                             std::string_view subject) {
  if (metric.subject != subject) {
    std::vector<std::string> fitting;
    for (const Metric& other : MetricsOf(trace)) {
      if (other.subject == subject && other.is_recorded(trace)) fitting.push_back(other.name);
    }
    if (fitting.empty())
      throw UsageError(fmt::format("no metric of this trace can be listed by {}", subject));
    throw UsageError(
        fmt::format("--by {} goes with --metric {}", subject, fmt::join(fitting, " or ")));
  }
  const std::string unknown = fmt::format("[no {}]", subject);
  std::map<std::string_view, Weight> weights;
  metric.list_subjects(trace, selection, [&](std::string_view name, Weight weight) {
    weights[name.empty() ? std::string_view(unknown) : name] += weight;
  });
  return Ranked(weights);
}

}  // namespace tracelode
