#include "compare/breakdown.h"

#include <map>

#include "base/containers/search.h"
#include "compare/comparison.h"

namespace tracelode {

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
  return trace.strings[function.name] == kUnsampledTime ? kUnsampledTime : "[generated code]";
}

Breakdown BreakDown(std::span<const WeightedStack> stacks, const RowOfStack& row_of) {
  std::map<std::string_view, Weight> weights;
  for (const WeightedStack& entry : stacks) weights[row_of(entry.stack)] += entry.weight;
  Breakdown rows;
  for (const auto& [name, weight] : weights) rows.push_back({std::string(name), weight});
  SortBy(rows, [](const NamedWeight& row) {
    return std::pair(row.name == kUnlabelled, -row.weight.value);
  });
  return rows;
}

Breakdown BreakDownByLabel(std::span<const WeightedStack> stacks, Labeller& labeller) {
  return BreakDown(stacks, [&](StackIndex stack) { return LabelRowOf(labeller, stack); });
}

}  // namespace tracelode
