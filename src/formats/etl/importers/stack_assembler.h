#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/etl/importers/system_frames.h"
#include "trace/code/batch_code_resolver.h"
#include "trace/trackers/raw_stack_pool.h"
#include "trace/trackers/stack_tracker.h"

namespace tracelode::etl {

// All that ETW logged of one event's stack.
struct StackPieces {
  TimeNs time = 0;
  ProcessIndex process;
  RawStackIndex kernel;
  RawStackIndex user;
  bool lost_user = false;
  bool is_sample = false;
  bool is_memory_call = false;
  uint64_t sampled_address = 0;
};

// Puts the pieces together into the trace's stacks, and counts what is wrong with them.
class StackAssembler {
 public:
  // Of the trace, this touches only the stacks.
  StackAssembler(Trace& trace, const BatchCodeResolver& code, const RawStackPool& raw_stacks,
                 SystemFrames system_frames, uint64_t kernel_start, bool is_before_windows_10);

  // ETW stops walking a stack at a fixed depth, and does not say that it did.
  bool IsWalkLimit(size_t frames) const {
    return frames == kWalkLimit || (frames == kOldWalkLimit && has_old_limit_);
  }

  // Gives one result for each event. An event without pieces gets no stack.
  void Assemble(std::span<const StackPieces> events, std::vector<ResolvedStack>& results);

  uint64_t truncated() const { return truncated_; }
  uint64_t with_unnamed_kernel_frame() const { return with_unnamed_kernel_frame_; }
  // By process; processes beyond the table's end have none.
  const Table<ProcessIndex, uint64_t>& with_unnamed_user_frame() const {
    return with_unnamed_user_frame_;
  }

 private:
  static constexpr size_t kWalkLimit = 256;
  static constexpr size_t kOldWalkLimit = 192;

  void Plan(const StackPieces& pieces, ResolvedStack& result);

  const RawStackPool& raw_stacks_;
  bool has_old_limit_;
  Table<RawStackIndex, bool> is_too_deep_;
  SystemFrames system_frames_;
  uint64_t kernel_start_;
  StackTracker tracker_;
  std::vector<StackRequest> user_parts_;
  std::vector<StackRequest> inner_parts_;

  uint64_t truncated_ = 0;
  uint64_t with_unnamed_kernel_frame_ = 0;
  Table<ProcessIndex, uint64_t> with_unnamed_user_frame_;
};

}  // namespace tracelode::etl
