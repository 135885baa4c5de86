#pragma once

#include <map>
#include <string>

#include "base/io/protobuf.h"
#include "formats/perf/session.h"
#include "formats/perfetto/memory_totals.h"
#include "formats/perfetto/native_heaps.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode::record {

// What Chromium's processes report of their memory, and how they are asked to.
class ProducerHeaps {
 public:
  ProducerHeaps(Trace& trace, perf::Session& session, HeapTracker& tracker, uint64_t interval)
      : trace_(trace),
        session_(session),
        tracker_(tracker),
        interval_(interval),
        counters_(trace.counters) {}

  // Nothing unless the data source is one of those that report memory.
  std::optional<MessageWriter> ConfigFor(std::string_view data_source) const;

  void Add(const perfetto::NativeSnapshot& snapshot, const perf::ProcessState& process,
           const std::function<ThreadIndex(OsId)>& thread_of);
  // The browser's process reports these for all.
  void Add(const perfetto::MemoryReading& reading);
  void AddIsolate(const std::string& tag, ThreadIndex thread) { isolates_[tag] = thread; }
  void Forget(ProcessIndex process) {
    if (const auto ended = processes_.extract(process)) ended.mapped().Forget();
  }
  // Later reports are dropped.
  void Stop(TimeNs time) { stopped_at_ = time; }

  // None until the process that ran the tag has reported it.
  ThreadIndex ThreadOfIsolate(const std::string& tag) const;
  const ProblemList& problems() const { return problems_; }

 private:
  Trace& trace_;
  perf::Session& session_;
  HeapTracker& tracker_;
  uint64_t interval_;
  CounterTracker counters_;
  TimeNs stopped_at_ = kAfterTrace;
  perfetto::SamplerFrames sampler_;
  std::map<ProcessIndex, perfetto::NativeHeaps> processes_;
  std::map<std::string, ThreadIndex> isolates_;
  ProblemList problems_;
};

}  // namespace tracelode::record
