#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "formats/perf/records.h"
#include "record/linux/ring_buffer.h"
#include "record/linux/tracepoints.h"

namespace tracelode::record {

struct EventPlan {
  uint32_t rate = 0;  // 0 takes no samples.
  bool has_kernel = false;
  bool has_waits = false;
  bool starts_at_exec = false;
  std::optional<CallTracepoints> calls;
};

// The events of a recording, and their buffers. Each kind has its own on each CPU, so that a flood
// of samples cannot cost a thread or a mapping.
class PerfEvents {
 public:
  using Visit = std::function<void(const perf::EventLayout&, const perf::RecordOrigin&, Bytes)>;

  // Takes the largest buffers that the limit on locked memory allows. Throws an Error.
  explicit PerfEvents(const EventPlan& plan);

  // Records a thread and all that it starts, or with -1 the whole machine. Returns an errno value.
  int Attach(OsId tid);
  // Short copies of the stack make the buffers last eight times as long.
  void SetShortCopies(bool are_short);
  void StopSampling();

  // These wake the reader when a buffer fills, except those of samples: a CPU takes at least
  // TimeToFill() to fill its own, and one timer for all means fewer wakings.
  void AddPollEntries(std::vector<pollfd>& entries) const;
  int64_t TimeToFill() const;
  // Passes on, in time order, the records up to a reading of the monotonic clock that was just
  // taken.
  void Drain(uint64_t until, const Visit& visit);
  // Losses that no record has told of, because nothing was written after them.
  void ForEachUntoldLoss(const std::function<void(perf::EventRole, uint64_t count)>& visit) const;

  // How many samples the CPU time so far comes to, less those that were lost.
  uint64_t SamplesDue() const;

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

  struct Totals {
    uint64_t count = 0;
    uint64_t losses = 0;  // If the kernel tells.
  };

  static Totals TotalsOf(const Channel& channel);
  void AddChannel(const perf_event_attr& attributes, size_t buffer_size,
                  std::vector<uint64_t> configs);
  void AddCallChannels(const EventPlan& plan, size_t sample_buffer_size);
  bool MapBuffers(const EventPlan& plan, size_t sample_buffer_size);

  std::vector<int> cpus_;
  std::vector<Channel> channels_;
  bool has_short_copies_ = false;
};

}  // namespace tracelode::record
