#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/perf/event_queue.h"
#include "formats/perf/records.h"

namespace tracelode::perf {

// Turns the recorder's two events for page faults into stack events.
//
// The kernel starts each thread's period anew, so sampling alone would meet the same fault in every
// short process, and none in short threads. So one event reports every fault, with only the
// kernel's call chain. The other copies the stack at one fault in N, and gives callers to those
// faults of the thread that have the same chain.
class PageFaults {
 public:
  PageFaults(Trace& trace, EventQueue& queue);

  // `make_stack` gives what the chain alone tells.
  void AddFault(TimeNs time, ThreadIndex thread, const SampleRecord& sample,
                const StackMaker& make_stack);
  void AddStackCopy(ThreadIndex thread, const SampleRecord& sample,
                    std::shared_ptr<PendingStack> stack);
  // Passes on the faults that still wait for a copy.
  void Flush(TimeNs now);
  // For faults without a thread, under a frame of that name.
  void AddUnplaced(TimeNs time, uint64_t count, std::string_view frame_name, CodeKind kind);

  uint64_t total() const { return total_; }

 private:
  // The faults of one thread that have one chain.
  struct Origin {
    std::vector<StackEvent> waiting;
    std::shared_ptr<PendingStack> chain;
    std::shared_ptr<PendingStack> latest_copy;
  };

  Origin& OriginOf(ThreadIndex thread, const SampleRecord& sample);
  void Release(Origin& origin);

  Trace& trace_;
  EventQueue& queue_;
  StackEventTypeIndex type_;
  std::map<std::pair<ThreadIndex, uint64_t>, Origin> origins_;
  ThreadIndex unknown_thread_;
  uint64_t total_ = 0;
};

}  // namespace tracelode::perf
