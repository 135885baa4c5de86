#pragma once

#include <cstdint>
#include <memory>

#include "formats/perf/event_queue.h"
#include "formats/perf/records.h"

namespace tracelode::perf {

// Turns the samples of events that are not the CPU's timer, such as page faults, into stack events.
class CountedEvents {
 public:
  CountedEvents(Trace& trace, EventQueue& queue) : trace_(trace), queue_(queue) {}

  // Makes it a metric of the trace, even if it never gives a sample.
  StackEventTypeIndex Declare(const EventLayout& layout);
  void Add(TimeNs time, const EventLayout& layout, const SampleRecord& sample, ThreadIndex thread,
           std::shared_ptr<PendingStack> stack);
  // `total` is the kernel's own count. What the samples lack of it becomes [not sampled]: those
  // that were lost, and each thread's events after its last sample.
  void AddRemainder(TimeNs time, const EventLayout& layout, uint64_t total);

 private:
  Trace& trace_;
  EventQueue& queue_;
  Table<StackEventTypeIndex, uint64_t> sampled_;
};

}  // namespace tracelode::perf
