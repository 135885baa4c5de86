#include "formats/v8/line_ticks.h"

#include <algorithm>
#include <numeric>

namespace tracelode::v8 {

StackIndex AtLine(StackIndex stack, uint32_t line, Trace& trace) {
  const Frame own = trace.frames[trace.stacks.last(stack)];
  return trace.stacks.Extend(trace.stacks.parent(stack),
                             trace.frames.Intern(Frame::Jit(own.jit_function(), own.tier(), line)));
}

LineTicks::Cursor LineTicks::Add(std::span<const Count> counts) {
  Cursor cursor = {.first = static_cast<uint32_t>(lines_.size())};
  uint32_t end = 0;
  for (const Count& count : counts) {
    if (count.ticks == 0 || count.ticks > UINT32_MAX - end) continue;
    end += count.ticks;
    lines_.push_back({count.line, end});
    ++cursor.size;
  }
  return cursor;
}

StackIndex LineTicks::Next(Cursor& cursor, StackIndex stack, Trace& trace) {
  const std::span<Line> lines = std::span(lines_).subspan(cursor.first, cursor.size);
  if (lines.empty() || cursor.taken == lines.back().end) return stack;
  // Steps of the golden ratio spread most evenly, and a coprime one meets every tick once.
  const uint64_t total = lines.back().end;
  uint64_t step = total * 618 / 1000;
  while (std::gcd(step, total) != 1) ++step;
  const uint64_t tick = cursor.taken++ * step % total;
  Line& line = *std::partition_point(lines.begin(), lines.end(),
                                     [&](const Line& other) { return other.end <= tick; });
  if (!line.stack.valid()) line.stack = AtLine(stack, line.line, trace);
  return line.stack;
}

}  // namespace tracelode::v8
