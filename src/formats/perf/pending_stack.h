#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "trace/code/live_code_resolver.h"
#include "unwind/stack_walker.h"

namespace tracelode::perf {

// No engine collects code, makes other code in its place and runs that any sooner, unless it
// reports exactly.
constexpr TimeNs kLifeOfNames = 5'000'000;

// A stack whose native frames are known, and whose generated code may not have its names yet.
struct PendingStack {
  struct Entry {
    uint64_t address = 0;
    FrameIndex frame;  // None outside modules.
    bool is_return_address = false;
    bool is_in_kernel = false;
  };

  TimeNs time = 0;
  std::vector<Entry> entries;  // Innermost first.
  bool is_truncated = false;
  std::shared_ptr<LiveCodeResolver> jit_names;  // Null if nothing can rename a frame.

  // What it was when last named.
  StackIndex named;
  uint32_t generation = 0;   // Of the tree that `named` is in; see EventQueue::BeginStacks().
  uint64_t named_after = 0;  // This many late reports.
  bool has_unnamed_code = false;
  bool has_ambiguous_code = false;
  bool has_untimed_code = false;
  bool was_reviewed = false;

  // Until when the names that it had at `time` can be used.
  TimeNs NamedUntil() const {
    return jit_names ? std::min(time + kLifeOfNames, jit_names->NextExactChange(time))
                     : kAfterTrace;
  }
};

// Makes a stack only if it is needed.
using StackMaker = std::function<std::shared_ptr<PendingStack>()>;

}  // namespace tracelode::perf
