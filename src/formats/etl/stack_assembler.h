#pragma once

#include <cstdint>
#include <optional>

#include "trace/code_tracker.h"
#include "trace/raw_stack_pool.h"
#include "trace/stack_tracker.h"

namespace tracelode::etl {

// All that ETW logged of one event's stack.
struct StackPieces {
  RawStackIndex kernel;
  RawStackIndex user;
  bool lost_user = false;
  std::optional<uint64_t> sampled_address;
};

// Puts the pieces together into one of the trace's stacks, and counts what is wrong with them.
class StackAssembler {
 public:
  StackAssembler(Trace& trace, const CodeTracker& code, const RawStackPool& raw_stacks,
                 uint64_t kernel_start)
      : raw_stacks_(raw_stacks),
        kernel_start_(kernel_start),
        tracker_(trace, code, raw_stacks, kernel_start) {}

  // None if there are no pieces.
  StackIndex Assemble(ProcessIndex process, TimeNs time, const StackPieces& pieces);

  // Hints that Assemble() will soon be given `stack`, which may be none.
  void Prefetch(RawStackIndex stack) const;

  uint64_t truncated() const { return truncated_; }
  uint64_t with_unnamed_kernel_frame() const { return with_unnamed_kernel_frame_; }
  // By process; processes beyond the table's end have none.
  const Table<ProcessIndex, uint64_t>& with_unnamed_user_frame() const {
    return with_unnamed_user_frame_;
  }

 private:
  const RawStackPool& raw_stacks_;
  uint64_t kernel_start_;
  StackTracker tracker_;
  uint64_t truncated_ = 0;
  uint64_t with_unnamed_kernel_frame_ = 0;
  Table<ProcessIndex, uint64_t> with_unnamed_user_frame_;
};

}  // namespace tracelode::etl
