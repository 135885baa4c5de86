#pragma once

#include "base/containers/table.h"
#include "trace/model/trace.h"

namespace tracelode {

using FrameSet = Table<FrameIndex, bool>;

// The frames of some stacks. A stack's node is visited once, however many stacks pass through it.
class UsedFrames {
 public:
  UsedFrames(const Trace& trace, const StackTree& stacks) : trace_(trace), stacks_(stacks) {}

  void Add(StackIndex stack) {
    for (; stack.valid() && !visited_.GetOrDefault(stack); stack = stacks_.parent(stack)) {
      if (stack.value() >= visited_.size()) visited_.Resize(stacks_.index_limit());
      visited_[stack] = true;
      const FrameIndex frame = stacks_.last(stack);
      if (frame.value() >= frames_.size()) frames_.Resize(trace_.frames.size());
      frames_[frame] = true;
    }
  }

  const FrameSet& frames() const { return frames_; }

 private:
  const Trace& trace_;
  const StackTree& stacks_;
  Table<StackIndex, bool> visited_;
  FrameSet frames_;
};

}  // namespace tracelode
