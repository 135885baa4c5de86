#pragma once

#include <string>
#include <vector>

#include "compare/breakdown.h"

namespace tracelode {

struct LongTask {
  const Marker* slice = nullptr;
  TimeNs off_cpu = 0;
  Breakdown labels;      // In nanoseconds. With `off_cpu`, they add up to its length.
  FunctionIndex script;  // The innermost script of most samples. None if no sample has one.
  std::string entry;     // What the engine says of the task's longest script slice, if anything.
};

struct LongTasks {
  std::vector<LongTask> longest;  // The longest first.
  size_t count = 0;               // Before the limit.
};

// The tasks that the selection touches, of main threads unless it names others.
LongTasks FindLongTasks(const Trace& trace, const Selection& selection, const Functions& functions,
                        Labeller& labeller, size_t limit);

}  // namespace tracelode
