#pragma once

#include <memory>
#include <string_view>

#include "formats/perf/event_queue.h"

namespace tracelode::perf {

// When and where some CPU time was used.
struct CpuMoment {
  TimeNs time = 0;
  ThreadIndex thread;
  uint16_t cpu = 0;
};

// Adds the samples that no thread's timer took. Each has the recording's one period, so that counts
// and times stay in proportion.
class InferredSamples {
 public:
  InferredSamples(Trace& trace, EventQueue& events, TimeNs period)
      : trace_(trace), events_(events), period_(period) {}

  // The stack of a timed call, with a frame such as "[kernel: read]" inside it.
  std::shared_ptr<PendingStack> InKernelUnder(const PendingStack& call, std::string_view function);

  void AddInCall(const CpuMoment& moment, std::shared_ptr<PendingStack> stack);
  // A CPU's own timer took it, so it is not marked as inferred.
  void AddSpare(const CpuMoment& moment, std::shared_ptr<PendingStack> stack);
  // As [kernel] or as [not sampled].
  void AddStackless(const CpuMoment& moment, bool was_in_kernel);

  TimeNs period() const { return period_; }
  uint64_t count() const { return count_; }
  uint64_t stackless_count() const { return stackless_count_; }
  uint64_t unsampled_count() const { return unsampled_count_; }

 private:
  PendingStack::Entry EntryNamed(std::string_view name, CodeKind kind);
  void Add(const CpuMoment& moment, SampleFlags flags, std::shared_ptr<PendingStack> stack);

  Trace& trace_;
  EventQueue& events_;
  TimeNs period_;
  std::shared_ptr<PendingStack> kernel_;
  std::shared_ptr<PendingStack> unsampled_;
  uint64_t count_ = 0;
  uint64_t stackless_count_ = 0;
  uint64_t unsampled_count_ = 0;
};

}  // namespace tracelode::perf
