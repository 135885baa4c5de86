#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "base/hash.h"
#include "trace/code_tracker.h"
#include "trace/raw_stack_pool.h"
#include "trace/trace.h"

namespace tracelode {

struct ResolvedStack {
  StackIndex stack;
  // Whether some frame lies in no known code.
  bool has_unnamed_user_frame = false;
  bool has_unnamed_kernel_frame = false;
};

// Turns addresses into the trace's stacks, by what they meant in one process at one time.
//
// A result is reused for as long as all the code in it stays loaded, and no longer. So a stack
// that many events share is resolved once, and again whenever one of its frames changes meaning.
class StackTracker {
 public:
  // `code` must be sealed. Addresses from `kernel_start` up are the kernel's.
  StackTracker(Trace& trace, const CodeTracker& code, const RawStackPool& raw_stacks,
               uint64_t kernel_start);

  // These two give `callers` followed by the new frames.
  ResolvedStack Resolve(ProcessIndex process, TimeNs time, RawStackIndex raw,
                        const ResolvedStack& callers = {});
  ResolvedStack ResolveAddress(ProcessIndex process, TimeNs time, uint64_t address,
                               const ResolvedStack& callers = {});

  // The callers of a stack whose outer part is known to be missing.
  ResolvedStack TruncatedRoot();

  // Hints that Resolve() will soon be asked for `raw`.
  void Prefetch(RawStackIndex raw) const { __builtin_prefetch(&first_uses_[raw]); }

 private:
  struct CachedStack {
    TimeRange valid = {0, 0};
    ProcessIndex process;
    StackIndex callers;
    ResolvedStack resolved;
  };

  struct CachedFrame {
    TimeRange valid = {0, 0};
    uint64_t address = 0;
    uint32_t process : 30 = 0;
    bool is_return_address : 1 = false;
    bool is_unnamed : 1 = false;
    FrameIndex frame;
  };

  ResolvedStack ResolveAddresses(ProcessIndex process, TimeNs time,
                                 std::span<const uint64_t> addresses, StackIndex callers,
                                 TimeRange& valid);
  CachedFrame& FrameSlot(ProcessIndex process, uint64_t address);
  const CachedFrame& ResolveFrame(ProcessIndex process, TimeNs time, uint64_t address,
                                  bool is_return_address);

  Trace& trace_;
  const CodeTracker& code_;
  const RawStackPool& raw_stacks_;
  uint64_t kernel_start_;

  // Most raw stacks occur in one process, under the same callers; a table is faster for those.
  Table<RawStackIndex, CachedStack> first_uses_;
  HashMap<std::tuple<RawStackIndex, ProcessIndex, StackIndex>, CachedStack> other_uses_;
  Column<CachedFrame> frame_cache_;  // Of fixed size: a newcomer takes the slot.
  std::vector<FrameIndex> frames_;
};

}  // namespace tracelode
