#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode::v8 {

// The same stack, with its innermost frame at that line of its script.
StackIndex AtLine(StackIndex stack, uint32_t line, Trace& trace);

// A node's positionTicks say how many of its samples were at each line, but not which. So each
// line's are spread evenly over the node's, and the whole profile has V8's counts.
class LineTicks {
 public:
  struct Count {
    uint32_t line = 0;
    uint32_t ticks = 0;
  };

  // Where one node's counts are, and how many of its samples have been given a line.
  struct Cursor {
    uint32_t first = 0;
    uint32_t size = 0;
    uint32_t taken = 0;
  };

  Cursor Add(std::span<const Count> counts);
  // The stack of the node's next sample. It is `stack` itself once the counts are used up.
  StackIndex Next(Cursor& cursor, StackIndex stack, Trace& trace);

 private:
  struct Line {
    uint32_t line = 0;
    uint32_t end = 0;  // The node's ticks up to and including this line's.
    StackIndex stack;
  };

  std::vector<Line> lines_;
};

}  // namespace tracelode::v8
