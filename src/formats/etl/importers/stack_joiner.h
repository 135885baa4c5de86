#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/containers/hash.h"
#include "formats/etl/container/decoded.h"
#include "formats/etl/importers/run_merger.h"

namespace tracelode::etl {

// Gives events the stack parts that were logged apart from them: later, on another CPU, or as a
// cache key. A part belongs to the events with its timestamp and thread.
//
// A thread has at most one walk of its user stack pending, and cannot reach user code until that
// has run. So a user part also belongs to its thread's events up to the time that it was logged.
class StackJoiner {
 public:
  // With `records_were_lost`, a key's next definition may be that of a later stack.
  StackJoiner(std::span<const DecodedBuffer> buffers, const RawStackPool& raw_stacks,
              uint64_t kernel_start, bool records_were_lost);

  // Events must come in time order.
  void Complete(CpuEvent& event) {
    if (!parts_.empty() || group_time_ == event.time) Join(event);
    if (event.kernel_stack.valid() && !event.user_stack.valid()) FindUserFrames(event);
  }

  // How often an event's part was a key with no usable definition.
  uint64_t undefined_keys() const { return undefined_keys_; }

 private:
  void Join(CpuEvent& event);
  void LoadGroup(TimeNs time);
  void JoinPart(CpuEvent& event, bool is_kernel);
  void FindUserFrames(CpuEvent& event);
  bool ContradictsSample(const CpuEvent& event, const StackPart& part) const;

  const RawStackPool& raw_stacks_;
  uint64_t kernel_start_;
  bool records_were_lost_;
  RunMerger<StackPart> parts_;
  TimeNs group_time_ = kBeforeTrace;
  std::vector<StackPart> group_;  // The parts for events at group_time_, sorted by owner.
  HashMap<uint32_t, StackPart> pending_walks_;  // By tid.
  uint64_t undefined_keys_ = 0;
};

}  // namespace tracelode::etl
