#include "formats/perf/session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/jitdump/text_logs.h"
#include "formats/perf/perf_problems.h"

namespace tracelode::perf {
namespace {

bool MayRunV8(std::string_view process_name) {
  constexpr auto kNames = std::to_array<std::string_view>({"node", "chrom", "electron", "msedge"});
  return std::any_of(kNames.begin(), kNames.end(),
                     [&](std::string_view name) { return process_name.starts_with(name); });
}

}  // namespace

Session::Session(Trace& trace, const SessionSetup& setup)
    : trace_(trace),
      observer_(*setup.observer),
      binaries_(trace, setup.find_binary),
      tasks_(trace),
      stacks_(trace, setup.read_memory),
      events_(trace, setup.review_frames),
      blocked_reason_(trace.strings.Intern("Blocked")),
      preempted_reason_(trace.strings.Intern("Preempted")) {
  if (setup.vm_source) calls_.emplace(trace, events_, *setup.vm_source);
}

void Session::Handle(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                     Bytes record) {
  ++trace_.recording.records;
  const auto header = LoadOrZero<RecordHeader>(record, 0);
  bool is_sound = true;
  switch (header.type) {
    case kSample:
      is_sound = HandleSample(std::max<TimeNs>(time, 0), layout, origin, record);
      break;
    case kSwitch:
    case kSwitchCpuWide:
      HandleSwitch(std::max<TimeNs>(time, 0), origin, header);
      break;
    case kComm:
    case kFork:
    case kExit:
      is_sound = HandleTask(time, record);
      break;
    case kMmap:
    case kMmap2: {
      const std::optional<MappingRecord> mapping = ParseMapping(record);
      is_sound = mapping.has_value();
      if (mapping && !header.maps_data()) Map(time, *mapping);
      break;
    }
    case kLost:
      CountLoss(layout.role(), LostCountOf(record));
      break;
    case kThrottle:
      losses_.Add(kThrottledSampling, 1);
      break;
    default:
      break;
  }
  if (!is_sound) losses_.Add(kMalformedPerfRecords, 1);
}

void Session::Map(TimeNs time, const MappingRecord& mapping) {
  const std::shared_ptr<ProcessState> process = tasks_.Process(mapping.pid);
  if (mapping.path.starts_with(kLibraryChannel)) {
    observer_.OnLibraryMapping(process);
  } else if (jitdump::IsJitdumpPath(mapping.path) || jitdump::IsMarkerFilePath(mapping.path)) {
    observer_.OnRuntimeMapping(time, process, mapping);
  } else if (mapping.is_anonymous()) {
    tasks_.Map(time, *process, {mapping.addresses.begin, mapping.addresses.end});
    hints_.GrowTo(process->index).names = process->jit_names;
    observer_.OnRuntimeMapping(time, process, mapping);
  } else if (!mapping.path.starts_with('[') || mapping.path == "[vdso]") {
    tasks_.Map(time, *process, CodeMapping::Of(mapping, binaries_.Of(mapping)));
    hints_.GrowTo(process->index).has_gecko |= mapping.path.ends_with("/libxul.so");
  }
}

void Session::MapKernel(const MappingRecord& mapping) {
  const ModuleIndex module =
      trace_.modules.Intern({.path = trace_.strings.Intern(NarrowToUtf8(AsBytes(mapping.path))),
                             .size = mapping.addresses.end - mapping.addresses.begin,
                             .is_kernel = true,
                             .build_id = trace_.strings.Intern(mapping.build_id)});
  stacks_.kernel().Map(
      {mapping.addresses.begin, mapping.addresses.end, nullptr, module, mapping.file_offset});
  trace_.module_loads.push_back({module, {}, mapping.file_offset, {}});
}

void Session::CountLoss(EventRole role, uint64_t count) {
  if (count == 0) return;
  // A wait or call that loses its stack is counted when it ends without one.
  if (role == EventRole::kSwitchStack || role == EventRole::kCallStack) return;
  if (IsOfCalls(role)) return losses_.Add(kLostVmCalls, count);
  losses_.Add(role == EventRole::kTime ? kLostSampleRecords : kLostOtherRecords, count);
  if (role == EventRole::kOther) ForgetWaits();
}

void Session::ForgetWaits() {
  tasks_.ForEachThread([](ThreadState& thread) { thread.wait.reset(); });
}

void Session::AddMarker(TimeRange time, ThreadIndex thread, std::string_view provider,
                        std::string_view name) {
  if (time.begin >= markers_end_) return;
  trace_.markers.rows.push_back({{time.begin, std::max(time.begin, time.end)},
                                 !time.empty(),
                                 thread,
                                 trace_.strings.Intern(provider),
                                 trace_.strings.Intern(NarrowToUtf8(AsBytes(name)))});
}

void Session::AddInspection(TimeNs time, ThreadState& thread,
                            const unwind::ThreadSnapshot& snapshot) {
  thread.wait->stack = stacks_.FromSnapshot(time, *thread.process, snapshot);
  thread.wait->inspected_at = time;
}

void Session::EndWaits(TimeNs time) {
  tasks_.ForEachThread(
      [&](ThreadState& thread) { EndWait(time, thread, /*outlasts_recording=*/true); });
}

void Session::ReportProblems(ProblemList& problems) const {
  problems.AddAll(losses_);
  problems.Add(kStacklessSamples, stackless_samples_);
  if (calls_) calls_->ReportProblems(problems);
  binaries_.ForEach([&](const Binary& binary) {
    problems.Add(kMissingBinaries, binary.is_missed ? 1 : 0, binary.path);
  });
  for (const ProcessIndex process : events_.faults().indexes()) {
    const StackFaults& faults = events_.faults()[process];
    if (faults.truncated + faults.unnamed + faults.ambiguous + faults.unnamed_in_kernel == 0)
      continue;
    const std::string place = trace_.ProcessLabel(process);
    problems.Add(kCutStacks, faults.truncated, place);
    problems.Add(CauseOfUnnamedCode(process), faults.unnamed, place);
    problems.Add(kAmbiguousCode, faults.ambiguous, place);
    problems.Add(kKernelCodeUnnamed, faults.unnamed_in_kernel);
  }
  problems.Add(kBorrowedWaitStacks, borrowed_waits_);
  problems.Add(kStacklessWaits, stackless_waits_);
}

bool Session::HandleSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                           Bytes record) {
  if (layout.role() == EventRole::kOther) return true;
  const std::optional<SampleRecord> sample = layout.ParseSample(record);
  if (!sample) return false;
  if (IsOfCalls(layout.role())) return HandleCall(time, layout, origin, *sample);
  const bool is_idle = origin.pid == 0;
  if (layout.role() == EventRole::kSwitchStack && is_idle) return true;

  ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  std::shared_ptr<RawStack> stack = stacks_.FromSample(time, *thread.process, layout, *sample);
  const bool has_stack = !sample->chain.empty() || !sample->stack.empty();
  if (layout.role() == EventRole::kSwitchStack) {
    if (has_stack) thread.switch_stack = std::move(stack);
    return true;
  }
  stackless_samples_ += has_stack || is_idle ? 0 : 1;
  thread.latest_sample = stack;
  events_.Add(Sample{.time = time,
                     .thread = thread.index,
                     .period_ns = layout.PeriodNs(*sample),
                     .cpu = static_cast<uint16_t>(origin.cpu),
                     .flags = {.is_idle = is_idle, .has_stack = has_stack}},
              std::move(stack));
  return true;
}

// The fields are the call's number at 8, then its arguments or its result.
bool Session::HandleCall(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                         const SampleRecord& sample) {
  LinuxCall call = {LoadOrZero<uint32_t>(sample.raw, 8)};
  if (layout.role() != EventRole::kCallStack) {
    // Other processors number their calls differently.
    if (sample.raw.size() < 24 || layout.is_foreign()) return false;
    const auto is_it = [&](const NamedCall& named) { return named.number == call.number; };
    if (std::none_of(kVmCalls.begin(), kVmCalls.end(), is_it)) return true;
  }
  if (!calls_) calls_.emplace(trace_, events_, VmSource::kTracepoints);

  ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  const bool wants_stack = layout.role() != EventRole::kCallReturn || !thread.call_stack;
  if (wants_stack && (!sample.chain.empty() || !sample.stack.empty())) {
    thread.call_stack = stacks_.FromCall(time, *thread.process, layout, sample);
  }
  if (layout.role() == EventRole::kCallEntry) {
    for (size_t i = 0; i < (call.number == kBrkCall ? 1 : call.arguments.size()); ++i) {
      call.arguments[i] = LoadOrZero<uint64_t>(sample.raw, 16 + 8 * i);
    }
    calls_->Enter(time, thread.index, call);
  } else if (layout.role() == EventRole::kCallReturn) {
    call.result = LoadOrZero<int64_t>(sample.raw, 16);
    calls_->Return(time, thread.index, call, std::exchange(thread.call_stack, nullptr));
  }
  return true;
}

bool Session::HandleTask(TimeNs time, Bytes record) {
  const std::optional<TaskRecord> task = ParseTask(record);
  if (!task) return false;
  const auto header = LoadOrZero<RecordHeader>(record, 0);
  if (header.type == kComm && !header.is_exec()) {
    tasks_.Rename(*task);
    return true;
  }
  std::shared_ptr<ProcessState> ended = tasks_.FindProcess(task->pid);
  const bool was_running = ended && !ended->has_ended;
  std::shared_ptr<ProcessState> started;
  if (header.type == kExit) tasks_.Exit(time, *task);
  if (header.type == kFork) started = tasks_.Fork(time, *task);
  if (header.type == kComm) started = tasks_.Exec(time, *task);
  if (was_running && ended->has_ended) {
    observer_.OnProcessEnd(ended);
    ended->space = {};
    if (calls_) calls_->End(time, ended->index);
    // Its names go once no stack waits for them.
    hints_.GrowTo(ended->index).had_names = ended->jit_names->has_any();
    ended->jit_names = std::make_shared<JitNames>();
  }
  if (!started) return true;

  if (const std::shared_ptr<ProcessState> parent = tasks_.FindProcess(task->parent_pid)) {
    hints_.GrowTo(started->index).has_gecko = hints_.GetOrDefault(parent->index).has_gecko;
    if (calls_ && header.type == kFork && time != kBeforeTrace) {
      calls_->Fork(time, parent->index, tasks_.Thread(task->pid, task->tid).index);
    }
  }
  observer_.OnProcessStart(started);
  return true;
}

void Session::HandleSwitch(TimeNs time, const RecordOrigin& origin, const RecordHeader& header) {
  if (origin.pid <= 0 || origin.tid <= 0) return;
  ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  if (thread.has_ended) return;
  if (header.is_switch_out()) {
    thread.wait = {.begin = time,
                   .is_preempted = header.is_preemption(),
                   .stack = std::exchange(thread.switch_stack, nullptr)};
  } else {
    EndWait(time, thread, /*outlasts_recording=*/false);
  }
}

void Session::EndWait(TimeNs time, ThreadState& thread, bool outlasts_recording) {
  std::optional<OpenWait> open = std::exchange(thread.wait, std::nullopt);
  if (!open || time <= open->begin) return;
  if (open->inspected_at > time && !outlasts_recording) open->stack.reset();
  const bool is_borrowed = !open->stack && thread.latest_sample;
  borrowed_waits_ += is_borrowed ? 1 : 0;
  stackless_waits_ += open->stack || is_borrowed ? 0 : 1;
  // No record says when a blocked thread became runnable.
  events_.Add(Wait{.begin = open->begin,
                   .ready = open->is_preempted ? open->begin : time,
                   .end = time,
                   .thread = thread.index,
                   .reason = open->is_preempted ? preempted_reason_ : blocked_reason_,
                   .flags = {.is_open = outlasts_recording || open->predates_recording}},
              is_borrowed ? thread.latest_sample : std::move(open->stack), is_borrowed);
}

const ProblemKind& Session::CauseOfUnnamedCode(ProcessIndex process) const {
  const RuntimeHints hints = hints_.GetOrDefault(process);
  const std::shared_ptr<JitNames> names = hints.names.lock();
  if (hints.had_names || (names && names->has_any())) return kCodeUnnamed;
  if (hints.has_gecko) return kFirefoxCodeUnnamed;
  return MayRunV8(trace_.ProcessName(process)) ? kV8CodeUnnamed : kCodeUnnamed;
}

}  // namespace tracelode::perf
