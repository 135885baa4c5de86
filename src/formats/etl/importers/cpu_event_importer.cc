#include "formats/etl/importers/cpu_event_importer.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/os/parallel.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/importers/heap_importer.h"
#include "formats/etl/importers/operation_importer.h"
#include "formats/etl/importers/ordered_events.h"
#include "formats/etl/importers/process_importer.h"
#include "formats/etl/importers/vm_importer.h"
#include "formats/etl/records/wait_reasons.h"
#include "trace/trackers/wait_tracker.h"

namespace tracelode::etl {
namespace {

using Kind = CpuEvent::Kind;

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
      if (change && change->is_timer() && change->timer_interval_ns() != 0 &&
          change->timer_interval_ns() <= UINT32_MAX) {
        changes_.emplace_back(kept.time, static_cast<uint32_t>(change->timer_interval_ns()));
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

// Some thousand events on their way through the stages. Each list has an entry for each event.
struct Block {
  std::vector<CpuEvent> events;
  std::vector<ThreadIndex> running;
  std::vector<StackPieces> pieces;
  std::vector<ResolvedStack> stacks;
};

class CpuEventImporter {
 public:
  CpuEventImporter(const DecodedFiles& decoded, const Supplements& supplements,
                   const StackAssembler& stacks, ProcessTracker& processes,
                   OperationImporter& operations, Trace& trace)
      : stacks_(stacks),
        operations_(operations),
        processes_(processes),
        trace_(trace),
        periods_(decoded.About(Topic::kSampleInterval)),
        memory_ends_(supplements.shutdowns, processes, trace),
        waits_(trace),
        heaps_(trace),
        vm_(decoded.About(Topic::kMappedView), memory_ends_, trace, processes) {}

  void FindThreadsAndPieces(Block& block) {
    block.running.assign(block.events.size(), {});
    block.pieces.assign(block.events.size(), {});
    for (size_t i = 0; i < block.events.size(); ++i) {
      const CpuEvent& event = block.events[i];
      StackPieces& pieces = block.pieces[i];
      if (IsAfterEnd(event) || (event.kind != Kind::kSample && event.tid == kNoId)) continue;

      block.running[i] = ThreadAt(event.time, event.pid, event.tid);
      pieces.time = event.time;
      pieces.process = trace_.threads[block.running[i]].process;
      pieces.is_memory_call = event.kind == Kind::kVm || event.kind == Kind::kHeap;
      if (!pieces.is_memory_call || !event.user_stack.valid()) pieces.kernel = event.kernel_stack;
      pieces.is_sample = event.kind == Kind::kSample;
      pieces.sampled_address = event.subject;
      if (event.kind == Kind::kOperation) {
        pieces.sampled_address = event.operation().address;
        pieces.is_sample = pieces.sampled_address != 0;
      }
      // The thread that an interrupt happened to find running woke nobody.
      if (event.kind == Kind::kReady && event.in_interrupt) continue;
      pieces.user = event.user_stack;
      pieces.lost_user =
          event.lost_user_stack || (event.kind == Kind::kReportedHeap &&
                                    stacks_.IsWalkLimit(event.reported_payload().walked_frames));
    }
  }

  void Import(const Block& block) {
    for (size_t i = 0; i < block.events.size(); ++i) {
      const CpuEvent& event = block.events[i];
      const ThreadIndex thread = block.running[i];
      const StackIndex stack = block.stacks[i].stack;
      if (IsAfterEnd(event)) continue;
      if (event.kind == Kind::kSample) {
        ImportSample(event, thread, stack);
      } else if (event.kind == Kind::kHeap || event.kind == Kind::kReportedHeap) {
        ImportHeapEvent(event, thread, stack);
      } else if (event.kind == Kind::kVm) {
        vm_.Import(event, thread, stack);
      } else if (event.kind == Kind::kOperation) {
        operations_.Import(event, thread, stack);
      } else if (event.kind == Kind::kReady) {
        ImportWakeup(event, thread, stack);
      } else {
        ImportSwitch(event, thread, stack);
      }
    }
  }

  void Finish() {
    heaps_.Finish();
    vm_.Finish();
    operations_.Finish();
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
  // VM events still tell which regions were there before.
  bool IsAfterEnd(const CpuEvent& event) const {
    return event.time > trace_.recording.duration && event.kind != Kind::kVm;
  }

  void ImportHeapEvent(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
    if (event.time > memory_ends_.Of(trace_.threads[thread].process)) return;
    if (event.kind == Kind::kHeap) {
      heaps_.Import(event, thread, stack);
    } else {
      heaps_.ImportReported(event, thread, stack);
    }
  }

  void ImportSample(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
    // An interrupt that finds a CPU idle still does real work.
    const bool is_idle = event.tid == kIdleId && !event.in_interrupt;
    const bool has_stack = event.kernel_stack.valid() || event.user_stack.valid();

    trace_.samples.Add(
        {event.time, thread, stack, periods_.At(event.time), event.cpu, {is_idle, has_stack}});

    if (!has_stack && !is_idle) ++samples_without_stack_;
    if (has_stack && !event.user_stack.valid() && !event.lost_user_stack && !event.in_interrupt &&
        trace_.processes[trace_.threads[thread].process].pid > kSystemPid) {
      ++kernel_only_stacks_;
    }
  }

  void ImportSwitch(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
    switches_seen_ = {std::min(switches_seen_.begin, event.time), event.time};
    const auto old_tid = static_cast<uint32_t>(event.subject);
    if (IsRealThread(old_tid)) {
      const LeaveState state = ToLeaveState(event.old_state);
      waits_.SwitchOut(
          event.time, ThreadAt(event.time, kNoId, old_tid), state,
          state == LeaveState::kBlocked ? ReasonName(event.wait_reason) : StringIndex());
    }
    if (IsRealThread(event.tid)) waits_.SwitchIn(event.time, thread, stack);
  }

  void ImportWakeup(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
    has_wakeups_ = true;
    const bool by_interrupt = event.in_interrupt || event.tid == kIdleId;
    waits_.Wake(ThreadAt(event.time, kNoId, static_cast<uint32_t>(event.subject)),
                {event.time, by_interrupt ? ThreadIndex() : thread, stack, by_interrupt});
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

  const StackAssembler& stacks_;
  OperationImporter& operations_;
  ProcessTracker& processes_;
  Trace& trace_;
  SamplePeriods periods_;
  MemoryEnds memory_ends_;
  WaitTracker waits_;
  HeapImporter heaps_;
  VmImporter vm_;
  std::array<StringIndex, 256> reason_names_;
  TimeRange switches_seen_ = kNever;
  bool has_wakeups_ = false;
  uint64_t samples_without_stack_ = 0;
  uint64_t kernel_only_stacks_ = 0;
};

}  // namespace

void ImportCpuEvents(DecodedFiles& decoded, const Supplements& supplements, StackJoiner& joiner,
                     ProcessTracker& processes, StackAssembler& stacks,
                     OperationImporter& operations, Trace& trace, Progress& progress) {
  uint64_t event_count = 0;
  uint64_t sample_count = 0;
  for (const DecodedBuffer& buffer : decoded.buffers) event_count += buffer.events.size();
  for (const FileTally& tally : decoded.tallies) sample_count += tally.samples;
  trace.samples.Reserve(sample_count);
  progress.BeginStage("Resolving stacks", event_count);

  OrderedEvents events(decoded, joiner);
  CpuEventImporter importer(decoded, supplements, stacks, processes, operations, trace);
  const auto prepare = [&](Block& block) {
    events.Fill(block.events);
    importer.FindThreadsAndPieces(block);
  };

  // While another thread assembles one block's stacks, this one imports the block before and
  // prepares the one after. The two write to different tables of the trace.
  Block assembling;
  Block other;
  prepare(assembling);
  while (!assembling.events.empty()) {
    RunWorkers(2, [&](size_t worker) {
      if (worker == 1) return stacks.Assemble(assembling.pieces, assembling.stacks);
      importer.Import(other);
      prepare(other);
    });
    progress.Advance(assembling.events.size());
    std::swap(assembling, other);
  }
  importer.Import(other);
  importer.Finish();
  trace.problems.Add(kDuplicateEvents, events.duplicates());
  trace.problems.Add(kUndefinedStackKeys, joiner.undefined_keys());
}

}  // namespace tracelode::etl
