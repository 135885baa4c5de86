#include "formats/perf/session.h"

#include <algorithm>
#include <utility>

#include "base/text/paths.h"
#include "base/text/utf8.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/jitdump/text_logs.h"
#include "formats/perf/injected_code.h"
#include "formats/perf/perf_problems.h"
#include "trace/code/jit_frames.h"

namespace tracelode::perf {
namespace {

// The pid of the idle task, and of every task outside the reader's PID namespace.
constexpr OsId kIdleOrOutside = 0;

bool IsPythonModule(std::string_view path) {
  return BaseName(path).starts_with("python3") || BaseName(path).starts_with("libpython3");
}

}  // namespace

Session::Session(Trace& trace, const SessionSetup& setup)
    : trace_(trace),
      observer_(*setup.observer),
      binaries_(trace, setup.find_binary),
      tasks_(trace, [this](TimeNs time, ThreadState& thread) { OnThreadEnd(time, thread); }),
      stacks_(trace, setup.read_memory),
      events_(trace, setup.review_frames),
      waits_(trace, events_, setup.keeps_waits),
      has_switches_(setup.sampling.has_value()),
      expects_wait_stacks_(setup.keeps_waits &&
                           (!setup.sampling || setup.sampling->includes_kernel)) {
  if (setup.sampling) ledger_.emplace(trace, tasks_, events_, *setup.sampling);
  if (setup.has_faults) faults_.emplace(trace, events_);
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
      is_sound = HandleTask(time, origin, record);
      break;
    case kMmap:
    case kMmap2: {
      std::optional<MappingRecord> mapping = ParseMapping(record);
      is_sound = mapping.has_value();
      if (const std::optional<WallTime>& start = trace_.recording.start; mapping && start)
        mapping->mapped_by = start->unix_seconds * kSecond + start->nanoseconds + time;
      if (mapping && !header.maps_data()) Map(time, *mapping);
      break;
    }
    case kLost:
      CountLoss(time, layout.role(), LostCountOf(record));
      break;
    case kThrottle:
      losses_.Add(kThrottledSampling, layout.role() == EventRole::kCpuTimer ? 0 : 1);
      break;
    default:
      break;
  }
  if (!is_sound) losses_.Add(kMalformedPerfRecords, 1);
}

void Session::Map(TimeNs time, const MappingRecord& mapping) {
  if (mapping.pid == kIdleOrOutside) return;
  const std::shared_ptr<ProcessState> process = tasks_.Process(mapping.pid);
  if (mapping.path.starts_with(kLibraryChannel)) {
    observer_.OnLibraryMapping(process);
  } else if (jitdump::IsJitdumpPath(mapping.path) || jitdump::IsMarkerFilePath(mapping.path)) {
    process->has_jitdump |= jitdump::IsJitdumpPath(mapping.path);
    observer_.OnRuntimeMapping(time, process, mapping);
  } else if (const std::optional<CodeMapping> code = ModuleCodeOf(mapping, *process)) {
    tasks_.Map(time, *process, *code);
    stack_problems_.HintsOf(process->index).has_gecko |= mapping.path.ends_with("/libxul.so");
    process->has_trampolines |= IsPythonModule(mapping.path);
    if (code->binary != nullptr) observer_.OnModuleMapping(process, *code);
  } else if (mapping.is_anonymous() || IsInjectedCodePath(mapping.path)) {
    MapGeneratedCode(time, mapping, process);
  }
}

std::optional<CodeMapping> Session::ModuleCodeOf(const MappingRecord& mapping,
                                                 const ProcessState& process) {
  if (Binary* binary = mapping.is_memory_file() ? binaries_.OfMemoryFile(mapping) : nullptr)
    return CodeMapping::Of(mapping, *binary);
  if (mapping.is_anonymous()) return process.space.AsMovedToHugePages(mapping.addresses);
  if ((mapping.path.starts_with('[') && mapping.path != "[vdso]") ||
      IsInjectedCodePath(mapping.path))
    return std::nullopt;
  return CodeMapping::Of(mapping, binaries_.Of(mapping));
}

void Session::MapGeneratedCode(TimeNs time, const MappingRecord& mapping,
                               const std::shared_ptr<ProcessState>& process) {
  tasks_.Map(time, *process, {mapping.addresses.begin, mapping.addresses.end});
  RuntimeHints& hints = stack_problems_.HintsOf(process->index);
  hints.names = process->jit_names;
  if (mapping.is_anonymous()) {
    process->jit_names->NoteRegion(mapping.addresses);
    return observer_.OnRuntimeMapping(time, process, mapping);
  }

  // The jitdump itself is better: it has lines.
  if (process->jit_names->has_any() && !hints.has_injected_code) return;
  hints.has_injected_code = true;
  if (const std::optional<ElfFile> file = binaries_.Find(mapping))
    AddInjectedCode(*file, time, mapping.addresses, *process->jit_names);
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

void Session::CountLoss(TimeNs time, EventRole role, uint64_t count) {
  if (count == 0 || role == EventRole::kCpuTimer) return;
  // A wait or call that loses its stack is counted when it ends without one.
  if (role == EventRole::kSwitchStack || role == EventRole::kCallStack) return;
  if (role == EventRole::kFaultStack) return;
  if (role == EventRole::kFault) {
    faults_->AddUnplaced(time, count, kUnsampledTime, CodeKind::kUnknown);
    return losses_.Add(kLostFaults, count);
  }
  if (IsOfCalls(role)) return losses_.Add(kLostVmCalls, count);
  losses_.Add(role == EventRole::kTime ? kLostSampleRecords : kLostOtherRecords, count);
  if (role == EventRole::kOther) ForgetSwitches();
}

void Session::ForgetSwitches() {
  tasks_.ForEachThread([](ThreadState& thread) { thread.wait.reset(); });
  if (ledger_) ledger_->ForgetSwitches();
}

void Session::AssumeFork(TimeNs time, OsId pid, OsId parent_pid) {
  if (const std::shared_ptr<ProcessState> child = Fork(time, {pid, pid, parent_pid, parent_pid}))
    observer_.OnProcessStart(child);
}

void Session::AddTimedCall(const TimedCall& call) {
  ThreadState* thread = ledger_ ? ledger_->ThreadOn(call.cpu) : nullptr;
  if (thread == nullptr) return;
  // A child returns from the fork() that its parent entered.
  const TimeRange time =
      call.time.Intersect({std::max<TimeNs>(trace_.threads[thread->index].lifetime.begin, 0)});
  if (time.empty()) return;

  std::shared_ptr<PendingStack> stack;
  const StackMaker make_stack = [&] {
    if (!stack) {
      stack = stacks_.FromReturnAddresses(time.end, *thread->process, call.return_addresses,
                                          call.is_whole, call.function_address);
    }
    return stack;
  };
  const TimeNs on_cpu = time.end - time.begin - waits_.AddCall(time, *thread, make_stack);
  const double share =
      static_cast<double>(on_cpu) / static_cast<double>(call.time.end - call.time.begin);
  ledger_->AddCall(time, RoundEstimate(share * static_cast<double>(call.stands_for)), *thread,
                   [&] { return ledger_->samples().InKernelUnder(*make_stack(), call.function); });
  thread->seen_at = time.end;
}

void Session::AddMarker(TimeRange time, ThreadIndex thread, std::string_view provider,
                        std::string_view name) {
  AddMarker(time, {thread, trace_.strings.Intern(provider),
                   trace_.strings.Intern(NarrowToUtf8(AsBytes(name)))});
}

void Session::AddMarker(TimeRange time, const MarkerEvent& event) {
  if (time.begin >= markers_end_) return;
  // While the command is being ended, its slices would go on growing.
  if (event.category != SliceCategory::kNone) time.end = std::min(time.end, markers_end_);
  markers_.Add(time, event);
}

void Session::AddInspection(TimeNs time, ThreadState& thread,
                            const unwind::ThreadSnapshot& snapshot) {
  thread.wait->stack = stacks_.FromSnapshot(time, *thread.process, snapshot);
  thread.wait->inspected_at = time;
}

void Session::Settle(TimeNs now) {
  if (ledger_) ledger_->Settle(now);
  tasks_.ForEachThread(
      [&](ThreadState& thread) { waits_.Release(thread.OutOfCallsUntil(now), thread); });
}

void Session::Stop(TimeNs time) {
  if (ledger_) ledger_->Stop(time);
  tasks_.ForEachThread([&](ThreadState& thread) {
    waits_.End(time, thread, /*outlasts_recording=*/true);
    waits_.Release(kAfterTrace, thread);
  });
}

void Session::NoteGeckoStacks(std::span<const ProcessIndex> mended) {
  stack_problems_.NoteGeckoStacks();
  for (const ProcessIndex process : mended) events_.NoteMended(process);
}

void Session::ReportProblems(ProblemList& problems) const {
  problems.AddAll(losses_);
  problems.Add(kStacklessSamples, stackless_samples_);
  if (calls_) calls_->ReportProblems(problems);
  binaries_.ForEach([&](const Binary& binary) {
    problems.Add(kMissingBinaries, binary.is_missed ? 1 : 0, binary.path);
  });
  stack_problems_.Report(events_, /*ignores_strays=*/ledger_.has_value(), problems);
  if (ledger_) ledger_->ReportProblems(problems);
  if (expects_wait_stacks_) problems.Add(kStacklessWaits, waits_.stackless_count());
}

bool Session::HandleSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                           Bytes record) {
  if (layout.role() == EventRole::kOther) return true;
  const std::optional<SampleRecord> sample = layout.ParseSample(record);
  if (!sample) return false;
  if (layout.role() == EventRole::kFault || layout.role() == EventRole::kFaultStack) {
    HandleFault(time, layout, origin, *sample);
    return true;
  }
  if (IsOfCalls(layout.role())) return HandleCall(time, layout, origin, *sample);
  if (layout.role() == EventRole::kCpuTimer) {
    HandleCpuTimer(time, layout, origin, *sample);
    return true;
  }
  const bool is_idle = origin.pid == kIdleOrOutside;
  if (layout.role() == EventRole::kSwitchStack && is_idle) return true;
  Sample row = {.time = time,
                .period_ns = layout.PeriodOf(*sample),
                .cpu = static_cast<uint16_t>(origin.cpu)};
  if (is_idle && sample->HasUserContext()) {
    AddOutsideSample(row);
    return true;
  }

  ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  std::shared_ptr<PendingStack> stack = stacks_.FromSample(time, *thread.process, layout, *sample);
  const bool has_stack = !sample->chain.empty() || !sample->stack.empty();
  if (layout.role() == EventRole::kSwitchStack) {
    if (has_stack) thread.switch_stack = std::move(stack);
    return true;
  }
  stackless_samples_ += has_stack || is_idle ? 0 : 1;
  thread.seen_at = time;
  if (ledger_) ledger_->AddSample(time, thread, row.cpu);
  if (ledger_ && sample->is_in_kernel && ledger_->DropsKernelSample(time, thread)) return true;
  row.thread = thread.index;
  row.flags = {.is_idle = is_idle, .has_stack = has_stack};
  events_.Add(row, std::move(stack));
  return true;
}

void Session::HandleFault(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                          const SampleRecord& sample) {
  const ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  const StackMaker make_stack = [&] {
    return stacks_.FromSample(time, *thread.process, layout, sample);
  };
  if (layout.role() == EventRole::kFault) {
    faults_->AddFault(time, thread.index, sample, make_stack);
  } else {
    faults_->AddStackCopy(thread.index, sample, make_stack());
  }
}

// It samples the whole machine, so only known threads count.
void Session::HandleCpuTimer(TimeNs time, const EventLayout& layout, const RecordOrigin& origin,
                             const SampleRecord& sample) {
  ThreadState* thread = tasks_.FindThread(origin.tid);
  if (!ledger_ || thread == nullptr || thread->process->pid != origin.pid) return;
  // After its last record a thread only frees its memory. Anything else is a setuid program, or
  // a stranger with its id.
  constexpr TimeNs kLongestPause = 100 * kMillisecond;
  if (thread->has_ended) {
    const bool is_exiting = sample.is_in_kernel && time - kLongestPause < thread->seen_at;
    thread->seen_at = is_exiting ? time : kBeforeTrace;
    if (!is_exiting) return;
  }
  ledger_->OfferSpareSample(time, *thread, static_cast<uint16_t>(origin.cpu), [&] {
    return thread->has_ended ? stacks_.FromKernelPart(time, *thread->process, sample)
                             : stacks_.FromSample(time, *thread->process, layout, sample);
  });
}

void Session::AddOutsideSample(Sample sample) {
  if (!outside_thread_.valid()) {
    const StringIndex name = trace_.strings.Intern("outside this container");
    outside_thread_ =
        trace_.threads.Add({.process = trace_.processes.Add({.name = name}), .name = name});
  }
  losses_.Add(kOutsideContainer, 1);
  sample.thread = outside_thread_;
  const FrameIndex frame =
      InternJitFrame({.function = "[outside this container]", .kind = CodeKind::kUnknown}, trace_);
  events_.Add(sample, std::make_shared<PendingStack>(PendingStack{.entries = {{.frame = frame}}}));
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

bool Session::HandleTask(TimeNs time, const RecordOrigin& origin, Bytes record) {
  const std::optional<TaskRecord> task = ParseTask(record);
  if (!task) return false;
  if (task->pid == kIdleOrOutside) return true;
  const auto header = LoadOrZero<RecordHeader>(record, 0);
  if (header.type == kComm && !header.is_exec()) {
    tasks_.Rename(*task);
    return true;
  }
  std::shared_ptr<ProcessState> ended = tasks_.FindProcess(task->pid);
  const bool was_running = ended && !ended->has_ended;
  std::shared_ptr<ProcessState> started;
  if (header.type == kExit) tasks_.Exit(time, *task);
  if (header.type == kFork) started = Fork(time, *task);
  if (header.type == kComm) started = Exec(time, *task, static_cast<uint16_t>(origin.cpu));
  if (was_running && ended->has_ended) {
    if (ledger_ && header.type == kExit) ledger_->EndProcess(*ended);
    observer_.OnProcessEnd(ended);
    ended->space = {};
    ended->frame_namer = nullptr;
    if (calls_) calls_->End(time, ended->index);
    // Its names go once no stack waits for them.
    stack_problems_.HintsOf(ended->index).had_names = ended->jit_names->has_any();
    ended->jit_names = std::make_shared<LiveCodeResolver>();
  }
  if (!started) return true;

  if (const std::shared_ptr<ProcessState> parent = tasks_.FindProcess(task->parent_pid)) {
    const bool has_gecko = stack_problems_.HintsOf(parent->index).has_gecko;
    stack_problems_.HintsOf(started->index).has_gecko = has_gecko;
    if (calls_ && header.type == kFork && time != kBeforeTrace) {
      calls_->Fork(time, parent->index, tasks_.Thread(task->pid, task->tid).index);
    }
  }
  observer_.OnProcessStart(started);
  return true;
}

std::shared_ptr<ProcessState> Session::Fork(TimeNs time, const TaskRecord& task) {
  std::shared_ptr<ProcessState> child = tasks_.Fork(time, task);
  if (ledger_ && child) ledger_->StartProcess(task.pid);
  if (has_switches_ && time != kBeforeTrace)
    Waits::BeginFirst(time, tasks_.Thread(task.pid, task.tid));
  return child;
}

std::shared_ptr<ProcessState> Session::Exec(TimeNs time, const TaskRecord& task, uint16_t cpu) {
  if (!ledger_) return tasks_.Exec(time, task);
  ThreadState* before = tasks_.FindThread(task.tid);
  if (before == nullptr) ledger_->StartProcess(task.pid);
  std::vector<CpuAccount::Timer> timers;
  if (before != nullptr) timers = ledger_->TakeTimers(time, *before);
  std::shared_ptr<ProcessState> process = tasks_.Exec(time, task);
  ThreadState& thread = tasks_.Thread(task.pid, task.tid);
  thread.account.timers = std::move(timers);
  ledger_->SwitchIn(time, thread, cpu);
  return process;
}

void Session::OnThreadEnd(TimeNs time, ThreadState& thread) {
  if (ledger_) ledger_->EndThread(time, thread);
  waits_.Release(kAfterTrace, thread);
}

void Session::HandleSwitch(TimeNs time, const RecordOrigin& origin, const RecordHeader& header) {
  has_switches_ = true;
  if (origin.pid <= 0 || origin.tid <= 0) return;
  ThreadState& thread = tasks_.Thread(origin.pid, origin.tid);
  if (thread.has_ended) return;
  if (header.is_switch_out()) {
    if (ledger_) ledger_->SwitchOut(time, thread);
    Waits::Begin(time, thread, header.is_preemption());
  } else {
    waits_.End(time, thread, /*outlasts_recording=*/false);
    if (ledger_) ledger_->SwitchIn(time, thread, static_cast<uint16_t>(origin.cpu));
  }
}

}  // namespace tracelode::perf
