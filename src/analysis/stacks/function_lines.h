#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "analysis/stacks/functions.h"
#include "analysis/stacks/stack_paths.h"

namespace tracelode {

// A frame of one function, and the line that the function was at.
struct FunctionCall {
  FrameIndex frame;
  StringIndex file;
  uint32_t line = 0;  // 0 is unknown.
};

// Visits each path that holds the function, with its calls there, innermost first.
void ForEachPathThrough(
    const Trace& trace, const Functions& functions, std::span<const WeightedPath> paths,
    FunctionIndex function,
    const std::function<void(const WeightedPath&, std::span<const FunctionCall>)>& visit);

struct LineWeight {
  StringIndex file;
  uint32_t line = 0;  // 0 is unknown.
  int64_t self = 0;
  int64_t total = 0;
};

// Where in one function its weight lies. A recursive stack counts once in each line that it passes
// through, so lines can add up to more than the total. Its tier is that of its innermost call.
struct FunctionLines {
  Weight self;
  Weight total;
  std::vector<LineWeight> lines;  // By file and line. Empty if no line is known.
  std::map<Tier, int64_t> total_by_tier;
};

FunctionLines WeighLines(const Trace& trace, const Functions& functions,
                         std::span<const WeightedPath> paths, FunctionIndex function);

}  // namespace tracelode
