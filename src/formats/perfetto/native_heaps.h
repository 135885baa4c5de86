#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/perfetto/heap_samples.h"
#include "formats/perfetto/sampler_frames.h"
#include "trace/code/live_code_resolver.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::perfetto {

// Adds the snapshots of one process to the trace, as a heap for each allocator.
class NativeHeaps {
 public:
  // `interval` is the mean of the bytes between samples; 0 takes it from the samples. `names` may
  // be null.
  NativeHeaps(Trace& trace, HeapTracker& tracker, ProcessIndex process, uint64_t interval,
              std::shared_ptr<LiveCodeResolver> names)
      : trace_(trace),
        tracker_(tracker),
        process_(process),
        interval_(interval),
        names_(std::move(names)) {}

  void Add(const NativeSnapshot& snapshot, const SamplerFrames& sampler,
           const std::function<ThreadIndex(OsId)>& thread_of, ProblemList& problems);
  // Once the process has ended.
  void Forget() {
    for (const auto& [name, heap] : heaps_) tracker_.Forget(heap);
  }

 private:
  StackIndex StackOf(const HeapSample& sample, const SamplerFrames& sampler, TimeNs time);
  FrameIndex FrameOf(const SampledStack::Call& call, TimeNs time);
  const ModuleLoad& LoadOf(const SampledModule& module);

  Trace& trace_;
  HeapTracker& tracker_;
  ProcessIndex process_;
  uint64_t interval_;
  std::shared_ptr<LiveCodeResolver> names_;
  std::optional<TimeNs> previous_time_;
  std::map<std::string, HeapIndex> heaps_;
  std::map<std::pair<std::string, std::string>, ModuleLoad> loads_;
};

}  // namespace tracelode::perfetto
