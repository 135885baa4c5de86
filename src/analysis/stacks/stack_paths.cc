#include "analysis/stacks/stack_paths.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace tracelode {

ShownFrames ParseShownFrames(std::string_view name) {
  if (name == "all") return ShownFrames::kAll;
  if (name == "no-inline") return ShownFrames::kWithoutInlined;
  if (name == "scripts") return ShownFrames::kScripts;
  if (name == "merged") return ShownFrames::kMerged;
  throw UsageError(fmt::format("frames is all, no-inline, scripts or merged, not '{}'", name));
}

bool IsScript(CodeKind kind) {
  return kind == CodeKind::kJavaScript || kind == CodeKind::kWasm || kind == CodeKind::kRegExp ||
         kind == CodeKind::kManaged || kind == CodeKind::kPython || kind == CodeKind::kJava;
}

bool StandsForUnknownStack(const Trace& trace, FrameIndex frame) {
  if (trace.frames[frame].type() != Frame::Type::kJit) return false;
  const std::string_view name =
      trace.strings[trace.jit_functions[trace.frames[frame].jit_function()].name];
  return name == kKernelTime || name == kUnsampledTime;
}

StackPaths::StackPaths(const Trace& trace, const Functions& functions, ShownFrames shown)
    : trace_(trace), functions_(functions), shown_(shown), of_stack_(trace.stacks.index_limit()) {}

WeightedPaths StackPaths::Of(const Profile& profile) {
  WeightedPaths paths;
  paths.reserve(profile.stacks.size());
  for (const WeightedStack& entry : profile.stacks) paths.push_back({entry, Of(entry.stack)});
  return paths;
}

FunctionPath StackPaths::Spell(StackIndex stack) {
  scratch_.clear();
  if (shown_ == ShownFrames::kAll || !stack.valid()) {
    functions_.ForEachIn(stack, [&](FunctionIndex function) { scratch_.push_back(function); });
  } else if (shown_ == ShownFrames::kMerged) {
    functions_.ForEachIn(stack, [&](FunctionIndex function) {
      const FunctionIndex merged = functions_.MergedIfUnnamed(function);
      if (merged == function || scratch_.empty() || scratch_.back() != merged)
        scratch_.push_back(merged);
    });
  } else {
    for (StackIndex node = stack; node.valid(); node = trace_.stacks.parent(node)) {
      const FrameIndex frame = trace_.stacks.last(node);
      // A cut stack may have lost scripts too.
      const Frame& code = trace_.frames[frame];
      if (shown_ == ShownFrames::kWithoutInlined || IsScript(trace_.KindOf(code)) ||
          code.type() == Frame::Type::kTruncated) {
        scratch_.push_back(functions_.OutermostAt(frame));
      }
    }
  }
  if (scratch_.empty()) scratch_.push_back(InPlaceOfScripts(stack));
  std::reverse(scratch_.begin(), scratch_.end());
  return storage_.Copy(scratch_);
}

// "[no script]" is only true of a stack that is known, and in which all generated code has a name.
FunctionIndex StackPaths::InPlaceOfScripts(StackIndex stack) const {
  if (StandsForUnknownStack(trace_, trace_.stacks.last(stack))) return functions_.Innermost(stack);
  for (; stack.valid(); stack = trace_.stacks.parent(stack)) {
    if (trace_.frames[trace_.stacks.last(stack)].type() == Frame::Type::kAddress)
      return functions_.MergedIfUnnamed(functions_.Innermost(stack));
  }
  return functions_.NoScript();
}

Weight SumOf(std::span<const WeightedPath> paths) {
  Weight sum;
  for (const WeightedPath& path : paths) sum += path.weight;
  return sum;
}

WeightedPaths PathsToCallsOf(std::span<const WeightedPath> paths,
                             const Table<FunctionIndex, bool>& wanted) {
  return NarrowPaths(paths, [&](WeightedPath& path) {
    const auto call = std::find_if(path.functions.rbegin(), path.functions.rend(),
                                   [&](FunctionIndex function) { return wanted[function]; });
    path.functions = {path.functions.begin(), call.base()};
    return !path.functions.empty();
  });
}

WeightedPaths PathsFromCallsOf(std::span<const WeightedPath> paths, FunctionIndex function) {
  return NarrowPaths(paths, [&](WeightedPath& path) {
    path.functions = {std::find(path.functions.begin(), path.functions.end(), function),
                      path.functions.end()};
    return !path.functions.empty();
  });
}

}  // namespace tracelode
