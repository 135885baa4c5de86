#include "record/linux/kernel/perf_events.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <queue>

#include "base/text/units.h"
#include "record/linux/kernel/perf_open.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/system_error.h"
#include "record/linux/proc/proc_files.h"
#include "unwind/architecture.h"

namespace tracelode::record {
namespace {

constexpr size_t kShortestCopy = size_t{8} << 10;

perf_event_attr CommonAttributes(const EventPlan& plan) {
  perf_event_attr attributes = QuietEvent();
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  attributes.sample_id_all = attributes.inherit = true;
  attributes.read_format = PERF_FORMAT_LOST;
  if (!IsAccepted(attributes)) attributes.read_format = 0;  // Before Linux 6.0.
  attributes.disabled = attributes.enable_on_exec = plan.starts_at_exec;
  return attributes;
}

perf_event_attr TaskAttributes(const EventPlan& plan) {
  perf_event_attr attributes = CommonAttributes(plan);
  attributes.build_id = true;
  attributes.build_id = IsAccepted(attributes);  // From Linux 5.12.
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task =
      true;
  // Also without waits, since they tell each thread's CPU time.
  attributes.context_switch = plan.rate != 0;
  return attributes;
}

perf_event_attr StackAttributes(const EventPlan& plan, uint64_t period, size_t stack_size) {
  perf_event_attr attributes = CommonAttributes(plan);
  attributes.sample_period = period;
  attributes.sample_type |=
      PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.exclude_kernel = attributes.exclude_callchain_kernel = !plan.has_kernel;
  attributes.sample_stack_user = static_cast<uint32_t>(stack_size / 8 * 8);
  for (const uint8_t number : unwind::kPerfRegisters)
    attributes.sample_regs_user |= uint64_t{1} << number;
  return attributes;
}

// On a busy machine, threads wake at the scheduler's ticks. A CPU's timer that kept in step with
// those would always find them at the same point of their work, so it runs a little fast. Spare
// samples allow more of that, since only as many are kept as there was time for.
constexpr double kDriftOfCpuSampling = 0.001;
constexpr double kDriftOfSpareSampling = 0.01;

uint64_t PeriodOf(uint32_t rate, double drift) {
  return static_cast<uint64_t>(kSecond / (rate * (1 + drift)));
}

// Each sample takes the room of a full copy. The buffer must last until the recorder gets a CPU.
size_t StackCopySize(size_t buffer_size, uint32_t rate) {
  // A record has less than 64 KiB, and the kernel takes what its other fields need off this.
  constexpr size_t kLargest = (size_t{64} << 10) - 8;
  constexpr size_t kFillsPerSecond = 40;
  return std::clamp(buffer_size * kFillsPerSecond / rate, kShortestCopy, kLargest);
}

}  // namespace

PerfEvents::PerfEvents(const EventPlan& plan) : cpus_(OnlineCpus()) {
  constexpr size_t kSmallestBuffer = size_t{64} << 10;
  constexpr size_t kMostForAllCpus = size_t{256} << 20;
  size_t size = size_t{16} << 20;
  while (size * cpus_.size() > kMostForAllCpus && size > size_t{1} << 20) size /= 2;
  for (; size >= kSmallestBuffer; size /= 2) {
    if (!MapBuffers(plan, size)) continue;
    // Without them, short threads only lack their stacks.
    Channel& last = channels_.back();
    if (plan.has_cpu_timers) Open(last.attributes, kAllProcesses, last, last.events);
    return;
  }
  throw Error(
      "there is too little locked memory for the kernel's buffers; end other recordings, or "
      "raise 'ulimit -l'");
}

void PerfEvents::AddChannel(const perf_event_attr& attributes, size_t buffer_size,
                            std::vector<uint64_t> configs) {
  perf_event_attr first = attributes;
  first.config = configs.front();
  const Bytes bytes(reinterpret_cast<const uint8_t*>(&first), sizeof(first));
  channels_.push_back({first, perf::EventLayout(bytes), buffer_size, std::move(configs)});
}

void PerfEvents::AddFaultChannels(const EventPlan& plan, size_t sample_buffer_size) {
  constexpr size_t kFaultStackSize = size_t{16} << 10;
  perf_event_attr every_fault = StackAttributes(plan, 1, 0);
  every_fault.sample_type &= ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
  every_fault.sample_regs_user = 0;
  AddChannel(every_fault, sample_buffer_size, {PERF_COUNT_SW_PAGE_FAULTS});
  channels_.back().layout.set_role(perf::EventRole::kFault);
  AddChannel(StackAttributes(plan, plan.fault_period, kFaultStackSize), sample_buffer_size / 2,
             {PERF_COUNT_SW_PAGE_FAULTS});
  channels_.back().layout.set_role(perf::EventRole::kFaultStack);
}

// Calls come in bursts, at a hundred times the rate of samples.
void PerfEvents::AddCallChannels(const EventPlan& plan, size_t sample_buffer_size) {
  constexpr size_t kCallStackSize = size_t{16} << 10;
  const auto add = [&](perf_event_attr attributes, perf::EventRole role, size_t buffer_size,
                       const std::vector<uint64_t>& ids) {
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.sample_period = 1;
    attributes.exclude_kernel = false;
    attributes.exclude_callchain_kernel = true;
    AddChannel(attributes, buffer_size, ids);
    channels_.back().layout.set_role(role);
  };
  perf_event_attr fields = CommonAttributes(plan);
  fields.sample_type |= PERF_SAMPLE_RAW;
  add(fields, perf::EventRole::kCallEntry, sample_buffer_size / 4, plan.calls->entries);
  add(fields, perf::EventRole::kCallReturn, sample_buffer_size / 4, plan.calls->returns);
  add(StackAttributes(plan, 1, kCallStackSize), perf::EventRole::kCallStack, sample_buffer_size * 2,
      plan.calls->entries);
}

bool PerfEvents::MapBuffers(const EventPlan& plan, size_t sample_buffer_size) {
  // Threads switch far more often than they are sampled, and mostly from shallow stacks.
  constexpr size_t kSwitchStackSize = size_t{16} << 10;
  constexpr size_t kUnusedBuffer = size_t{64} << 10;
  channels_.clear();
  AddChannel(TaskAttributes(plan),
             std::max(sample_buffer_size / 16, std::min<size_t>(sample_buffer_size / 2, 256 << 10)),
             {PERF_COUNT_SW_DUMMY});
  const uint32_t rate = std::max(plan.rate, 1U);
  const uint64_t period = PeriodOf(rate, plan.is_by_cpu ? kDriftOfCpuSampling : 0);
  AddChannel(StackAttributes(plan, period, StackCopySize(sample_buffer_size, rate)),
             plan.rate == 0 ? kUnusedBuffer : sample_buffer_size, {PERF_COUNT_SW_CPU_CLOCK});
  if (plan.rate == 0) channels_.back().configs.clear();
  if (plan.has_kernel && plan.has_waits) {
    AddChannel(StackAttributes(plan, 1, kSwitchStackSize), sample_buffer_size / 2,
               {PERF_COUNT_SW_CONTEXT_SWITCHES});
  }
  if (plan.fault_period != 0) AddFaultChannels(plan, sample_buffer_size);
  if (plan.calls) AddCallChannels(plan, sample_buffer_size);
  if (plan.has_cpu_timers) {
    perf_event_attr attributes =
        StackAttributes(plan, PeriodOf(rate, kDriftOfSpareSampling), kSwitchStackSize);
    attributes.disabled = attributes.exclude_idle = true;
    attributes.enable_on_exec = false;
    AddChannel(attributes, sample_buffer_size / 4, {PERF_COUNT_SW_CPU_CLOCK});
    channels_.back().layout.set_role(perf::EventRole::kCpuTimer);
  }

  // The buffers belong to events of our own, so that they outlast any thread that is recorded.
  for (Channel& channel : channels_) {
    perf_event_attr owner = QuietEvent();
    owner.watermark = true;
    owner.wakeup_watermark = static_cast<uint32_t>(channel.buffer_size / 3);
    for (const int cpu : cpus_) {
      Descriptor event = OpenEvent(owner, kThisProcess, cpu);
      if (!event.valid()) ThrowSystemError("open a perf event");
      if (!channel.rings.emplace_back(std::move(event), channel.buffer_size).is_mapped())
        return false;
    }
  }
  return true;
}

int PerfEvents::Open(perf_event_attr attributes, OsId tid, const Channel& channel,
                     std::vector<Descriptor>& events) const {
  attributes.inherit = tid != kAllProcesses;
  for (const uint64_t config : channel.configs) {
    attributes.config = config;
    for (size_t i = 0; i < cpus_.size(); ++i) {
      Descriptor event = OpenEvent(attributes, tid, cpus_[i]);
      const int ring = channel.rings[i].event().get();
      if (!event.valid() || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring) != 0) return errno;
      events.push_back(std::move(event));
    }
  }
  return 0;
}

int PerfEvents::Attach(OsId tid) {
  for (Channel& channel : channels_) {
    if (channel.layout.role() == perf::EventRole::kCpuTimer) continue;
    if (const int error = Open(channel.attributes, tid, channel, channel.events); error != 0)
      return error;
  }
  if (!may_shorten_copies_) return 0;
  Channel& samples = channels_[kSamples];
  perf_event_attr attributes = samples.attributes;
  attributes.sample_stack_user = kShortestCopy;
  attributes.disabled = true;
  attributes.enable_on_exec = false;
  return Open(attributes, tid, samples, samples.short_events);
}

void PerfEvents::StartAtOnce() {
  for (Channel& channel : channels_) {
    if (channel.attributes.enable_on_exec)
      channel.attributes.disabled = channel.attributes.enable_on_exec = false;
  }
}

size_t PerfEvents::DescriptorsForEachThread() const {
  size_t events = may_shorten_copies_ ? channels_[kSamples].configs.size() : 0;
  for (const Channel& channel : channels_) {
    if (channel.layout.role() != perf::EventRole::kCpuTimer) events += channel.configs.size();
  }
  return events * cpus_.size();
}

void PerfEvents::SetCpuTimers(bool are_running) {
  const Channel& timers = channels_.back();
  if (timers.layout.role() != perf::EventRole::kCpuTimer ||
      std::exchange(are_cpu_timers_running_, are_running) == are_running) {
    return;
  }
  for (const Descriptor& event : timers.events)
    ioctl(event.get(), are_running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void PerfEvents::SetShortCopies(bool are_short) {
  if (std::exchange(has_short_copies_, are_short) == are_short) return;
  const Channel& samples = channels_[kSamples];
  if (samples.short_events.empty()) return;
  // The two lists differ if a thread ended while it was being attached.
  for (const Descriptor& event : are_short ? samples.events : samples.short_events)
    ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
  for (const Descriptor& event : are_short ? samples.short_events : samples.events)
    ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void PerfEvents::StopSampling() {
  for (size_t i = kSamples; i < channels_.size(); ++i) {
    for (const auto* events : {&channels_[i].events, &channels_[i].short_events}) {
      for (const Descriptor& event : *events) ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
    }
  }
}

void PerfEvents::AddPollEntries(std::vector<pollfd>& entries) const {
  for (const Channel& channel : channels_) {
    if (&channel == &channels_[kSamples]) continue;
    for (const RingBuffer& ring : channel.rings) entries.push_back({ring.event().get(), POLLIN});
  }
}

int64_t PerfEvents::TimeToFill() const {
  const perf_event_attr& attributes = channels_[kSamples].attributes;
  constexpr size_t kOtherFields = 1024;
  const size_t copy = has_short_copies_ ? kShortestCopy : attributes.sample_stack_user;
  return static_cast<int64_t>(sample_buffer_size() * attributes.sample_period /
                              (copy + kOtherFields));
}

void PerfEvents::Drain(uint64_t until, const Visit& visit, const Overflow& on_overflow) {
  struct Next {
    perf::RecordOrigin origin;
    Bytes record;
    Channel* channel = nullptr;
    RingBuffer* ring = nullptr;

    bool operator<(const Next& other) const { return origin.time > other.origin.time; }
  };
  std::priority_queue<Next> earliest;
  const auto offer = [&](Channel& channel, RingBuffer& ring) {
    const Bytes record = ring.Front();
    if (record.empty()) return;
    const perf::RecordOrigin origin = channel.layout.OriginOf(record);
    if (origin.time <= until) earliest.push({origin, record, &channel, &ring});
  };
  // Whatever led to a record that is older than `until` was written before this.
  for (Channel& channel : channels_) {
    for (RingBuffer& ring : channel.rings) {
      ring.Refresh();
      offer(channel, ring);
    }
  }
  while (!earliest.empty()) {
    const Next next = earliest.top();
    earliest.pop();
    if (LoadOrZero<perf::RecordHeader>(next.record, 0).type == perf::kLost) {
      next.channel->told_losses += perf::LostCountOf(next.record);
    }
    visit(next.channel->layout, next.origin, next.record);
    next.ring->Pop(next.record);
    if (next.ring->HasReachedOverflow()) {
      const int cpu = cpus_[next.ring - next.channel->rings.data()];
      on_overflow(next.channel->layout.role(), static_cast<uint16_t>(cpu), next.origin.time);
    }
    offer(*next.channel, *next.ring);
  }
}

void PerfEvents::ForEachUntoldLoss(
    const std::function<void(perf::EventRole, uint64_t)>& visit) const {
  for (const Channel& channel : channels_) {
    const uint64_t losses = LossesOf(channel);
    if (losses > channel.told_losses) visit(channel.layout.role(), losses - channel.told_losses);
  }
}

uint64_t PerfEvents::LossesOf(const Channel& channel) {
  uint64_t losses = 0;
  for (const auto* events : {&channel.events, &channel.short_events}) {
    for (const Descriptor& event : *events) {
      struct {
        uint64_t count = 0;
        uint64_t losses = 0;  // If the kernel tells.
      } totals;
      if (read(event.get(), &totals, sizeof(totals)) > 0) losses += totals.losses;
    }
  }
  return losses;
}

}  // namespace tracelode::record
