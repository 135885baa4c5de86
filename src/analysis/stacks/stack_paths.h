#pragma once

#include <span>
#include <vector>

#include "analysis/metrics/profile.h"
#include "analysis/stacks/functions.h"
#include "base/containers/arena.h"

namespace tracelode {

using FunctionPath = std::span<const FunctionIndex>;  // Outermost first.

struct WeightedPath : WeightedStack {
  FunctionPath functions;
};

using WeightedPaths = Column<WeightedPath>;

enum class ShownFrames {
  kAll,
  kWithoutInlined,
  kScripts,
  kMerged,  // A run of frames without names in one module is one.
};

// By its name in --frames and in the viewer. Throws a UsageError.
ShownFrames ParseShownFrames(std::string_view name);

// JavaScript, Wasm, regular expressions and managed code.
bool IsScript(CodeKind kind);

// Whether the frame is that of an inferred sample, whose callers are not known.
bool StandsForUnknownStack(const Trace& trace, FrameIndex frame);

// Spells stacks out as functions, each once however many profiles hold it. Paths live as long as
// this does.
class StackPaths {
 public:
  StackPaths(const Trace& trace, const Functions& functions, ShownFrames shown = ShownFrames::kAll);

  // Never empty.
  FunctionPath Of(StackIndex stack) {
    PathIndex& known = stack.valid() ? of_stack_[stack] : of_no_stack_;
    if (!known.valid()) known = paths_.Add(Spell(stack));
    return paths_[known];
  }
  WeightedPaths Of(const Profile& profile);

 private:
  using PathIndex = Index<struct PathTag>;

  FunctionPath Spell(StackIndex stack);
  FunctionIndex InPlaceOfScripts(StackIndex stack) const;

  const Trace& trace_;
  const Functions& functions_;
  ShownFrames shown_;
  Table<StackIndex, PathIndex> of_stack_;
  PathIndex of_no_stack_;
  Table<PathIndex, FunctionPath> paths_;
  Arena<FunctionIndex> storage_;
  std::vector<FunctionIndex> scratch_;
};

Weight SumOf(std::span<const WeightedPath> paths);

// Keeps the paths for which `narrow` returns true. It may shorten their functions.
template <typename Narrow>
WeightedPaths NarrowPaths(std::span<const WeightedPath> paths, const Narrow& narrow) {
  WeightedPaths kept;
  for (WeightedPath path : paths) {
    if (narrow(path)) kept.push_back(path);
  }
  return kept;
}

// The paths that hold one of some functions, up to its innermost call.
WeightedPaths PathsToCallsOf(std::span<const WeightedPath> paths,
                             const Table<FunctionIndex, bool>& wanted);
// The paths that hold the function, from its outermost call.
WeightedPaths PathsFromCallsOf(std::span<const WeightedPath> paths, FunctionIndex function);

}  // namespace tracelode
