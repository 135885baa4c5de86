#include "formats/etl/cpu_event_importer.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "base/hash.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/process_importer.h"
#include "formats/etl/run_merger.h"
#include "formats/etl/wait_reasons.h"
#include "trace/wait_tracker.h"

namespace tracelode::etl {
namespace {

using Kind = CpuEvent::Kind;

bool IsSwitch(const CpuEvent& event) {
  return event.kind == Kind::kSwitch || event.kind == Kind::kCompactSwitch;
}

LeaveState ToLeaveState(ThreadState state) {
  switch (state) {
    case ThreadState::kReady:
    case ThreadState::kRunning:
    case ThreadState::kStandby:
    case ThreadState::kDeferredReady:
      return LeaveState::kPreempted;
    case ThreadState::kTerminated:
      return LeaveState::kExited;
    case ThreadState::kWaiting:
      break;
  }
  return LeaveState::kBlocked;
}

// The sampling interval over time. The first one also holds before it was logged.
class SamplePeriods {
 public:
  explicit SamplePeriods(std::span<const KeptRecord> records) {
    for (const KeptRecord& kept : records) {
      const std::optional<SampleIntervalPayload> change = ParseSampleInterval(kept.Parse());
      if (change && change->is_timer && change->interval_ns != 0 &&
          change->interval_ns <= UINT32_MAX) {
        changes_.emplace_back(kept.time, static_cast<uint32_t>(change->interval_ns));
      }
    }
  }

  // Times must not fall from call to call.
  uint32_t At(TimeNs time) {
    while (current_ + 1 < changes_.size() && changes_[current_ + 1].first <= time) ++current_;
    return changes_.empty() ? 0 : changes_[current_].second;
  }

 private:
  std::vector<std::pair<TimeNs, uint32_t>> changes_;
  size_t current_ = 0;
};

// Yields the events of all CPUs and files in time order, each once and with its stack parts.
class OrderedEvents {
 public:
  OrderedEvents(const DecodedFiles& decoded, StackJoiner& joiner)
      : merger_(RunsOf(decoded)), joiner_(joiner), has_several_files_(decoded.tallies.size() > 1) {}

  // Empty at the end.
  void NextBlock(std::vector<CpuEvent>& block) {
    constexpr size_t kBlockSize = 1024;
    block.clear();
    for (; !merger_.empty() && block.size() < kBlockSize; merger_.Pop()) {
      if (has_several_files_ && IsInEarlierFile(merger_.front())) {
        ++duplicates_;
        continue;
      }
      CpuEvent& event = block.emplace_back(merger_.front());
      if (event.kind != Kind::kSample && !TrackRunningThread(event)) {
        block.pop_back();
        continue;
      }
      joiner_.Complete(event);
    }
  }

  uint64_t duplicates() const { return duplicates_; }

 private:
  struct LastSwitch {
    TimeNs time = kBeforeTrace;
    uint64_t old_tid = kNoId;
    uint32_t new_tid = kNoId;
  };

  static std::vector<std::span<const CpuEvent>> RunsOf(const DecodedFiles& decoded) {
    std::vector<std::span<const CpuEvent>> runs;
    for (const DecodedBuffer& buffer : decoded.buffers) runs.emplace_back(buffer.events);
    return runs;
  }

  bool IsInEarlierFile(const CpuEvent& event) {
    if (event.time != current_time_) {
      current_time_ = event.time;
      // Clearing costs as much as the table ever held, so a large one is dropped instead.
      constexpr size_t kSmallTable = 16;
      if (files_now_.bucket_count() > kSmallTable) files_now_ = {};
      files_now_.clear();
    }
    return files_now_.insert({{event.cpu, event.kind, event.subject}, event.file}).first->second !=
           event.file;
  }

  // Returns false for a switch that was logged in both the full and the compact form.
  bool TrackRunningThread(CpuEvent& event) {
    if (event.cpu >= last_switches_.size()) last_switches_.resize(event.cpu + 1);
    LastSwitch& last = last_switches_[event.cpu];
    if (!IsSwitch(event)) {
      if (event.tid == kNoId) event.tid = last.new_tid;
      return true;
    }
    if (last.time == event.time && last.old_tid == event.subject) return false;
    last = {event.time, event.subject, event.tid};
    return true;
  }

  RunMerger<CpuEvent> merger_;
  StackJoiner& joiner_;
  bool has_several_files_;
  TimeNs current_time_ = kBeforeTrace;
  HashMap<std::tuple<uint16_t, Kind, uint64_t>, uint16_t> files_now_;
  std::vector<LastSwitch> last_switches_;  // By CPU.
  uint64_t duplicates_ = 0;
};

class CpuEventImporter {
 public:
  CpuEventImporter(const DecodedFiles& decoded, ProcessTracker& processes, StackAssembler& stacks,
                   Trace& trace)
      : processes_(processes),
        stacks_(stacks),
        trace_(trace),
        periods_(decoded.About(Topic::kSampleInterval)),
        waits_(trace) {}

  void Import(const CpuEvent& event) {
    if (event.kind == Kind::kSample) {
      ImportSample(event);
    } else if (event.kind == Kind::kReady) {
      ImportWakeup(event);
    } else {
      ImportSwitch(event);
    }
  }

  void Finish() {
    waits_.Finish(switches_seen_);
    uint64_t waits_without_stack = 0;
    uint64_t blocked_waits = 0;
    const WaitTable& waits = trace_.waits;
    for (size_t row = 0; row < waits.size(); ++row) {
      if (waits.flags[row].is_open) continue;
      waits_without_stack += waits.stack[row].valid() ? 0 : 1;
      blocked_waits += waits.ready[row] > waits.begin[row] ? 1 : 0;
    }
    ProblemList& problems = trace_.problems;
    problems.Add(kSamplesWithoutStack, samples_without_stack_);
    problems.Add(kKernelOnlyStacks, kernel_only_stacks_);
    problems.Add(kUnpairedSwitches, waits_.unpaired_switches());
    problems.Add(kWaitsWithoutStack, waits_without_stack);
    if (!has_wakeups_) problems.Add(kNoReadyEvents, blocked_waits);
  }

 private:
  void ImportSample(const CpuEvent& event) {
    const ThreadIndex thread = ThreadAt(event.time, event.pid, event.tid);
    const ProcessIndex process = trace_.threads[thread].process;
    // An interrupt that finds a CPU idle still does real work.
    const bool is_idle = event.tid == kIdleId && !event.in_interrupt;
    const bool has_stack = event.kernel_stack.valid() || event.user_stack.valid();

    SampleTable& samples = trace_.samples;
    samples.time.push_back(event.time);
    samples.thread.push_back(thread);
    samples.stack.push_back(stacks_.Assemble(
        process, event.time,
        {event.kernel_stack, event.user_stack, event.lost_user_stack, event.subject}));
    samples.period_ns.push_back(periods_.At(event.time));
    samples.cpu.push_back(event.cpu);
    samples.flags.push_back({is_idle, has_stack});

    if (!has_stack && !is_idle) ++samples_without_stack_;
    if (has_stack && !event.user_stack.valid() && !event.lost_user_stack && !event.in_interrupt &&
        trace_.processes[process].pid > kSystemPid) {
      ++kernel_only_stacks_;
    }
  }

  void ImportSwitch(const CpuEvent& event) {
    switches_seen_ = {std::min(switches_seen_.begin, event.time), event.time};
    const auto old_tid = static_cast<uint32_t>(event.subject);
    if (IsRealThread(old_tid)) {
      const LeaveState state = ToLeaveState(event.old_state);
      waits_.SwitchOut(
          event.time, ThreadAt(event.time, kNoId, old_tid), state,
          state == LeaveState::kBlocked ? ReasonName(event.wait_reason) : StringIndex());
    }
    if (IsRealThread(event.tid)) {
      const ThreadIndex thread = ThreadAt(event.time, event.pid, event.tid);
      waits_.SwitchIn(
          event.time, thread,
          stacks_.Assemble(trace_.threads[thread].process, event.time,
                           {event.kernel_stack, event.user_stack, event.lost_user_stack}));
    }
  }

  void ImportWakeup(const CpuEvent& event) {
    has_wakeups_ = true;
    Wakeup wakeup = {.time = event.time,
                     .by_interrupt = event.in_interrupt || event.tid == kIdleId};
    if (event.tid != kNoId) {
      const ThreadIndex running = ThreadAt(event.time, event.pid, event.tid);
      StackPieces pieces = {event.kernel_stack};
      // The thread that an interrupt happened to find running woke nobody.
      if (!wakeup.by_interrupt) {
        wakeup.waker = running;
        pieces = {event.kernel_stack, event.user_stack, event.lost_user_stack};
      }
      wakeup.stack = stacks_.Assemble(trace_.threads[running].process, event.time, pieces);
    }
    waits_.Wake(ThreadAt(event.time, kNoId, static_cast<uint32_t>(event.subject)), wakeup);
  }

  static bool IsRealThread(uint32_t tid) { return tid != kIdleId && tid != kNoId; }

  ThreadIndex ThreadAt(TimeNs time, uint32_t pid, uint32_t tid) {
    return processes_.ThreadAt(time, ToOsId(tid == kIdleId ? kIdleId : pid), ToOsId(tid));
  }

  StringIndex ReasonName(uint8_t reason) {
    StringIndex& name = reason_names_[reason];
    if (!name.valid()) {
      name = trace_.strings.Intern(reason < kWaitReasons.size() ? std::string(kWaitReasons[reason])
                                                                : std::to_string(reason));
    }
    return name;
  }

  ProcessTracker& processes_;
  StackAssembler& stacks_;
  Trace& trace_;
  SamplePeriods periods_;
  WaitTracker waits_;
  std::array<StringIndex, 256> reason_names_;
  TimeRange switches_seen_ = {kAfterTrace, kBeforeTrace};
  bool has_wakeups_ = false;
  uint64_t samples_without_stack_ = 0;
  uint64_t kernel_only_stacks_ = 0;
};

}  // namespace

void ImportCpuEvents(const DecodedFiles& decoded, StackJoiner& joiner, ProcessTracker& processes,
                     StackAssembler& stacks, Trace& trace, Progress& progress) {
  uint64_t event_count = 0;
  uint64_t sample_count = 0;
  for (const DecodedBuffer& buffer : decoded.buffers) event_count += buffer.events.size();
  for (const FileTally& tally : decoded.tallies) sample_count += tally.samples;
  trace.samples.Reserve(sample_count);
  progress.BeginStage("Resolving stacks", event_count);

  OrderedEvents events(decoded, joiner);
  CpuEventImporter importer(decoded, processes, stacks, trace);
  std::vector<CpuEvent> block;
  for (events.NextBlock(block); !block.empty(); events.NextBlock(block)) {
    constexpr size_t kPrefetchDistance = 16;
    for (size_t i = 0; i < block.size(); ++i) {
      if (i + kPrefetchDistance < block.size()) {
        stacks.Prefetch(block[i + kPrefetchDistance].user_stack);
      }
      importer.Import(block[i]);
    }
    progress.Advance(block.size());
  }
  importer.Finish();
  trace.problems.Add(kDuplicateEvents, events.duplicates());
  trace.problems.Add(kUndefinedStackKeys, joiner.undefined_keys());
}

}  // namespace tracelode::etl
