#pragma once

#include <span>
#include <vector>

#include "formats/perf/pending_stack.h"
#include "unwind/stack_walker.h"

namespace tracelode::perf {

// The user frames of a sample, innermost first, with the copy of the stack that they came from.
struct WalkedStack {
  std::span<const unwind::WalkedFrame> frames;
  std::span<const uint64_t> frame_pointers;  // See WalkStack().
  uint64_t copy_start = 0;
  Bytes copy;

  // Removes those of these frames from the end of a stack's entries.
  std::vector<PendingStack::Entry> TakeEntries(std::vector<PendingStack::Entry>& entries) const {
    std::vector<PendingStack::Entry> taken(entries.end() - std::ssize(frames), entries.end());
    entries.resize(entries.size() - taken.size());
    return taken;
  }
  // The word so many bytes below a frame's own frame pointer. Zero if the copy lacks it.
  uint64_t Local(size_t depth, uint64_t distance) const {
    if (depth >= frame_pointers.size() || frame_pointers[depth] == 0) return 0;
    return LoadOrZero<uint64_t>(copy, frame_pointers[depth] - distance - copy_start);
  }
};

// Names frames from the memory of a running process, for a runtime that reports no code.
class FrameNamer {
 public:
  virtual ~FrameNamer() = default;
  // The last of `entries` are the stack's frames. It replaces those that it can name.
  virtual void Name(TimeNs time, const WalkedStack& stack,
                    std::vector<PendingStack::Entry>& entries) = 0;
};

}  // namespace tracelode::perf
