#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/etl/decoded.h"
#include "formats/etl/run_merger.h"

namespace tracelode::etl {

// Gives events the stack parts that were logged apart from them: later, on another CPU, or as a
// cache key. A part belongs to the events with its timestamp and thread.
class StackJoiner {
 public:
  // With `records_were_lost`, a key's next definition may be that of a later stack.
  StackJoiner(std::span<const DecodedBuffer> buffers, const RawStackPool& raw_stacks,
              bool records_were_lost);

  // Events must come in time order.
  void Complete(CpuEvent& event) {
    if (!parts_.empty() || group_time_ == event.time) Join(event);
  }

  // How often an event's part was a key with no usable definition.
  uint64_t undefined_keys() const { return undefined_keys_; }

 private:
  void Join(CpuEvent& event);
  void LoadGroup(TimeNs time);
  void JoinPart(CpuEvent& event, bool is_kernel);
  bool ContradictsSample(const CpuEvent& event, const StackPart& part) const;

  const RawStackPool& raw_stacks_;
  bool records_were_lost_;
  RunMerger<StackPart> parts_;
  TimeNs group_time_ = kBeforeTrace;
  std::vector<StackPart> group_;  // The parts for events at group_time_, sorted by owner.
  uint64_t undefined_keys_ = 0;
};

}  // namespace tracelode::etl
