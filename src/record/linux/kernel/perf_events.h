#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "formats/perf/records.h"
#include "record/linux/kernel/ring_buffer.h"
#include "record/linux/kernel/tracepoints.h"
#include "record/linux/os/descriptor.h"

namespace tracelode::record {

struct EventPlan {
  uint32_t rate = 0;  // 0 takes no samples.
  bool has_kernel = false;
  bool has_waits = false;
  bool starts_at_exec = false;
  std::optional<CallTracepoints> calls;
  bool is_by_cpu = false;       // Each CPU has a timer, and no thread has.
  bool has_cpu_timers = false;  // See EventRole::kCpuTimer.
  uint64_t fault_period = 0;    // 0 records no page faults.
};

// The events of a recording, and their buffers. Each kind has its own on each CPU, so that a flood
// of samples cannot cost a thread or a mapping.
class PerfEvents {
 public:
  using Visit = std::function<void(const perf::EventLayout&, const perf::RecordOrigin&, Bytes)>;
  // A buffer was full after its record of that time.
  using Overflow = std::function<void(perf::EventRole, uint16_t cpu, uint64_t time)>;

  // Takes the largest buffers that the limit on locked memory allows. Throws an Error.
  explicit PerfEvents(const EventPlan& plan);

  // Records a thread and all that it starts, or with -1 the whole machine. Returns an errno value.
  int Attach(OsId tid);
  // For threads that are attached from now on.
  void StartAtOnce();
  size_t DescriptorsForEachThread() const;
  // Short copies of the stack make the buffers last eight times as long. They take more
  // descriptors, and must be allowed before any thread is attached.
  void AllowShortCopies() { may_shorten_copies_ = true; }
  void SetShortCopies(bool are_short);
  // They interrupt every process of the machine, so they should run only while they are of use.
  void SetCpuTimers(bool are_running);
  void StopSampling();

  // These wake the reader when a buffer fills, except those of samples: a CPU takes at least
  // TimeToFill() to fill its own, and one timer for all means fewer wakings.
  void AddPollEntries(std::vector<pollfd>& entries) const;
  int64_t TimeToFill() const;
  // Passes on, in time order, the records up to a timestamp of the monotonic clock that was just
  // taken.
  void Drain(uint64_t until, const Visit& visit, const Overflow& on_overflow);
  // Losses that no record has told of, because nothing was written after them.
  void ForEachUntoldLoss(const std::function<void(perf::EventRole, uint64_t count)>& visit) const;

  size_t sample_buffer_size() const { return channels_[kSamples].buffer_size; }
  size_t stack_copy_size() const { return channels_[kSamples].attributes.sample_stack_user; }

 private:
  enum ChannelIndex : size_t { kTasks, kSamples };

  struct Channel {
    perf_event_attr attributes;
    perf::EventLayout layout;
    size_t buffer_size = 0;
    std::vector<uint64_t> configs;  // It has an event for each.
    std::vector<RingBuffer> rings;  // One for each of `cpus_`.
    std::vector<Descriptor> events;
    std::vector<Descriptor> short_events;  // They stand in for those.
    uint64_t told_losses = 0;
  };

  static uint64_t LossesOf(const Channel& channel);
  // Returns an errno value.
  int Open(perf_event_attr attributes, OsId tid, const Channel& channel,
           std::vector<Descriptor>& events) const;
  void AddChannel(const perf_event_attr& attributes, size_t buffer_size,
                  std::vector<uint64_t> configs);
  void AddFaultChannels(const EventPlan& plan, size_t sample_buffer_size);
  void AddCallChannels(const EventPlan& plan, size_t sample_buffer_size);
  bool MapBuffers(const EventPlan& plan, size_t sample_buffer_size);

  std::vector<int> cpus_;
  std::vector<Channel> channels_;
  bool may_shorten_copies_ = false;
  bool has_short_copies_ = false;
  bool are_cpu_timers_running_ = false;
};

}  // namespace tracelode::record
