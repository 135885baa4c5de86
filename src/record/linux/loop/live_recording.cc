#include "record/linux/loop/live_recording.h"

#include <algorithm>

#include "formats/gecko/gecko_merge.h"
#include "formats/perf/perf_problems.h"
#include "record/heap_problems.h"
#include "record/linux/loop/live_code.h"
#include "record/linux/proc/proc_files.h"
#include "symbols/symbolizer.h"

namespace tracelode::record {
namespace {

constexpr TimeNs kChoreInterval = 25 * kMillisecond;
constexpr TimeNs kScrapeInterval = 100 * kMillisecond;
// An event is in the file after the sum of these two, and a crash costs no more than that.
constexpr TimeNs kWaitForNames = 250 * kMillisecond;
constexpr TimeNs kSaveInterval = 500 * kMillisecond;
// Half a minute of deep stacks, in 32 MB.
constexpr size_t kReviewedFrames = 2'000'000;

constexpr ProblemKind kLostCallStacks = {
    "lost_call_stacks",
    "Times that the call probe's buffer overflowed, because the recorder fell behind",
    "The time of those calls counts as [kernel], and their waits as [no stack]. Record on a less "
    "busy machine, or as root."};

constexpr ProblemKind kNoGeckoProfile = {
    "gecko_profile_missing", "Profiles that Firefox's own profiler should have saved, and did not",
    "It saves one when Firefox quits or the recording is stopped, but not when Firefox crashes or "
    "is killed."};

constexpr ProblemKind kNoReportedHeaps = {
    "heap_not_reported", "Recordings of running processes in which none reported a heap",
    "With --pid or --all, --heap sees only allocators that use tracelode.h. To see malloc, record "
    "a command."};

constexpr ProblemKind kSizeLimit = {
    "size_limit_reached", "Recordings that ended early, because their file reached --max-size",
    "Raise it, lower --rate, or use --keep-last."};

constexpr uint64_t kUsualRingBytes = uint64_t{1} << 30;

std::optional<VmSource> VmSourceOf(const RecordRequest& request, const EventPlan& plan) {
  if (!request.records_vm) return std::nullopt;
  return plan.calls ? VmSource::kTracepoints : VmSource::kProbe;
}

std::optional<perf::Sampling> SamplingOf(const RecordRequest& request, const EventPlan& plan) {
  if (plan.rate == 0) return std::nullopt;
  return perf::Sampling{.period = kSecond / plan.rate,
                        .includes_kernel = plan.has_kernel,
                        .is_by_cpu = request.is_system_wide,
                        .has_cpu_timers = plan.has_cpu_timers};
}

void DescribeThisMachine(Recording& recording) {
  const Machine machine = DescribeMachine();
  const auto now = static_cast<int64_t>(ReadClock(CLOCK_REALTIME));
  recording = {.format = "linux",
               .system = machine.system,
               .host = machine.host,
               .cpu_count = static_cast<uint32_t>(machine.cpu_count),
               .start = WallTime::OfUnixNanoseconds(now)};
}

}  // namespace

LiveRecording::LiveRecording(const RecordRequest& request, const EventPlan& plan,
                             Descriptor producer_listener, LibraryInvitation invitation,
                             const Tell& tell)
    : request_(request),
      tell_(tell),
      signals_(std::in_place),
      file_(request.output),
      events_(plan),
      session_(trace_, {.observer = this,
                        .find_binary = FindLiveBinary,
                        .read_memory = ReadProcessMemory,
                        .review_frames = kReviewedFrames,
                        .vm_source = VmSourceOf(request, plan),
                        .sampling = SamplingOf(request, plan),
                        .keeps_waits = plan.has_waits}),
      runtime_files_(trace_, session_, origin_),
      memory_(trace_, session_, origin_),
      libraries_(std::move(invitation), trace_, session_, memory_.heaps(), origin_,
                 [this](ProcessIndex process, TimeNs time) { memory_.Release(process, time); }),
      perfetto_(std::move(producer_listener), trace_, session_,
                {origin_, ReadClock(CLOCK_BOOTTIME) - Now()}),
      inspector_(session_, origin_) {
  DescribeThisMachine(trace_.recording);
  trace_.recording.clock_origin = origin_;
  if (request.kept_time)
    recent_.emplace(trace_, *request.kept_time, request.max_bytes.value_or(kUsualRingBytes));
  if (!request.runs_gecko_profiler) {
    cpu_stacks_.emplace(trace_);
    BeginCpuStacks();
  }
  if (crowd_.may_be_crowded()) events_.AllowShortCopies();
  events_.SetCpuTimers(true);
  if (!plan.has_kernel) return;
  for (const perf::MappingRecord& mapping : KernelMappings()) session_.MapKernel(mapping);
}

bool LiveRecording::RunUntil(const std::function<bool()>& is_done, TimeNs patience) {
  for (const TimeNs start = Now(); !is_done(); Step()) {
    if (Now() - start >= patience) return false;
  }
  return true;
}

void LiveRecording::Drain() {
  const uint64_t until = ReadClock(CLOCK_MONOTONIC);
  libraries_.Accept();
  memory_.BeforeDrain();
  CallRingReader* calls = call_ring_ && !stopped_at_ ? &*call_ring_ : nullptr;
  if (calls != nullptr) calls->Read(origin_);
  const auto take = [&](const perf::EventLayout& layout, const perf::RecordOrigin& origin,
                        Bytes record) {
    const uint32_t type = LoadOrZero<perf::RecordHeader>(record, 0).type;
    const bool is_activity =
        type == perf::kSample || type == perf::kSwitch || type == perf::kSwitchCpuWide;
    if (stopped_at_ && is_activity) return;
    const TimeNs time = TimeSince(origin_, origin.time);
    if (calls != nullptr) calls->Advance(time, session_);
    if (!is_activity) AdvanceRings(time);
    session_.Handle(time, layout, origin, record);
  };
  events_.Drain(until, take, [&](perf::EventRole role, uint16_t cpu, uint64_t time) {
    OnOverflow(role, cpu, {TimeSince(origin_, time), TimeSince(origin_, until)});
  });
  drained_until_ = TimeSince(origin_, until);
  if (calls != nullptr) calls->Advance(drained_until_, session_);
  AdvanceRings(drained_until_);
}

void LiveRecording::AdvanceRings(TimeNs time) {
  libraries_.Advance(time);
  memory_.Advance(time);
}

void LiveRecording::OnOverflow(perf::EventRole role, uint16_t cpu, TimeRange time) {
  if (role == perf::EventRole::kOther) session_.ForgetSwitches();
  if (role == perf::EventRole::kTime) session_.ledger()->NoteSampleLoss(cpu, time);
}

bool LiveRecording::IsOver() const {
  return signals_->count() > 0 || (request_.duration && Now() >= *request_.duration) ||
         (stopped_at_ && request_.command.empty()) ||
         (request_.is_finished && request_.is_finished());
}

void LiveRecording::StopSampling() {
  if (stopped_at_) return;
  memory_.PrepareStop();
  events_.StopSampling();
  Drain();
  stopped_at_ = drained_until_;
  session_.EndMarkers(drained_until_);
  if (call_ring_) call_ring_->Close();
  session_.Settle(drained_until_);
  CheckCpuClocks();
  if (request_.has_waits) inspector_.InspectAllWaits();
  session_.Stop(drained_until_);
  events_.ForEachCount([&](const perf::EventLayout& layout, uint64_t count) {
    session_.counted().AddRemainder(drained_until_, layout, count);
  });
  if (command_cpu_time_ && session_.ledger() != nullptr)
    session_.ledger()->AddCommandTime(command_cpu_time_->first, command_cpu_time_->second);
  runtime_files_.Poll(drained_until_);
  libraries_.Stop(drained_until_);
  memory_.Stop(drained_until_);
  if (producer_heaps_) producer_heaps_->Stop(drained_until_);
}

RecordResult LiveRecording::Finish(const std::optional<std::string>& gecko_profile,
                                   Progress& progress) {
  StopSampling();
  Drain();
  runtime_files_.Finish();
  perfetto_.Finish();
  session_.events().Finish();
  CountMissingSamples();
  CountMissingHeaps();
  CountMissingLibrary();
  Save(session_.events().TakeCorrections());
  // The file now lacks only names, so Ctrl-C may end the wait for them.
  signals_.reset();

  if (gecko_profile) MergeGeckoProfile(*gecko_profile);
  if (request_.runs_gecko_profiler && !gecko_profile) problems_.Add(kNoGeckoProfile, 1);
  RecordResult result = {.samples = session_.events().sample_count(),
                         .duration = *stopped_at_,
                         .is_system_wide = request_.is_system_wide};
  if (recent_) {
    Trace kept = TakeRecentEvents();
    file_.Save(kept, {});
    AddNames(kept, progress);
    file_.Save(kept, {});
    result.samples = kept.samples.size();
    result.problems = kept.problems;
  } else {
    AddNames(trace_, progress);
    Save({});
    result.problems = trace_.problems;
  }
  file_.Finish();
  if (file_.failure())
    throw Error(fmt::format("{}; it holds the recording up to then", *file_.failure()));
  result.bytes = file_.size();
  result.has_kept_earlier_trace = HasRunNothing() && file_.GiveWayToEarlierTrace();
  return result;
}

Trace LiveRecording::TakeRecentEvents() {
  if (cpu_stacks_) cpu_stacks_->MoveToTrace();
  return recent_->Finish();
}

// That is how a shell says that it could not find or start a program.
bool LiveRecording::HasRunNothing() const {
  const CommandEnd end = trace_.recording.command_end;
  return end.kind == CommandEnd::Kind::kExited && (end.code == 126 || end.code == 127) &&
         trace_.recording.duration < kSecond;
}

void LiveRecording::AddNames(Trace& trace, Progress& progress) {
  if (!request_.symbols || file_.failure()) return;
  SymbolPath path = *request_.symbols;
  path.all.push_back(MakeHeldBinarySource(session_.binaries()));
  Symbolize(trace, file_.SavedFrames(), path, progress);
}

bool LiveRecording::AreRenderersReporting() const {
  return std::all_of(running_pids_.begin(), running_pids_.end(), [&](OsId pid) {
    return perfetto_.IsReporting(pid) ||
           CommandLineOf(pid).find("--type=renderer") == std::string::npos;
  });
}

void LiveRecording::SignalRunningProcesses(int number) {
  ForgetVanishedProcesses();
  for (const OsId pid : running_pids_) kill(static_cast<pid_t>(pid), number);
}

void LiveRecording::ForgetVanishedProcesses() {
  constexpr TimeNs kCoarseness = 20 * kMillisecond;  // Of the start times in /proc.
  const uint64_t boot_origin = ReadClock(CLOCK_BOOTTIME) - Now();
  // If the record of a process's end was lost, its pid may be a stranger's by now.
  std::erase_if(running_pids_, [&](OsId pid) {
    const std::optional<TaskStatus> status = StatusOf(pid, pid);
    return !status || TimeSince(boot_origin, status->start_since_boot_ns) - kCoarseness >
                          session_.tasks().FindProcess(pid)->begin;
  });
}

void LiveRecording::AddProcess(const std::shared_ptr<perf::ProcessState>& process,
                               std::string_view command_line) {
  if (running_pids_.insert(process->pid).second) memory_.OnProcessStart(process);
  if (!command_line.empty())
    trace_.processes[process->index].command_line = trace_.strings.Intern(command_line);
}

void LiveRecording::NoteCommandEnd(OsId pid, CommandEnd end, TimeNs cpu_time) {
  trace_.recording.command_end = end;
  if (end.kind != CommandEnd::Kind::kStopped) command_cpu_time_ = {pid, cpu_time};
}

void LiveRecording::ExpectChromiumHeaps(uint64_t interval) {
  perfetto_.AskForHeaps(producer_heaps_.emplace(trace_, session_, heaps(), interval));
}

void LiveRecording::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  running_pids_.insert(process->pid);
  memory_.OnProcessStart(process);
  if (process->pid == command_.first) {
    AddProcess(process, std::exchange(command_, {kUnknownOsId, ""}).second);
    trace_.processes[process->index].parent_pid = getpid();
  } else if (process->awaits_program) {
    ReadCommandLine(*process);
  }
  young_processes_.push_back(process);
  if (process->generates_code) runtime_files_.Watch(process);
}

void LiveRecording::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  runtime_files_.Close(*process);
  libraries_.OnProcessEnd(*process);
  memory_.OnProcessEnd(*process);
  if (session_.tasks().FindProcess(process->pid) != process) return;  // An exec.
  running_pids_.erase(process->pid);
  const std::optional<TaskStatus> status = StatusOf(process->pid, process->pid);
  if (status && !status->is_exiting && !request_.is_system_wide) {
    problems_.Add(kUnfollowedProcesses, 1, fmt::format("{} ({})", status->name, process->pid));
  }
}

void LiveRecording::OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) {
  libraries_.OnLibraryMapping(*process);
}

void LiveRecording::OnRuntimeMapping(TimeNs /*time*/,
                                     const std::shared_ptr<perf::ProcessState>& process,
                                     const perf::MappingRecord& mapping) {
  if (process->has_ended) return;
  if (!trace_.processes[process->index].command_line.valid()) ReadCommandLine(*process);
  if (mapping.is_anonymous()) {
    has_seen_generated_code_ = true;
    runtime_files_.Watch(process);
  } else {
    runtime_files_.Open(process, mapping.path);
  }
}

void LiveRecording::Step() {
  poll_entries_ = {{signals_->descriptor().get(), POLLIN}};
  events_.AddPollEntries(poll_entries_);
  const size_t first_producer = poll_entries_.size();
  perfetto_.AddPollEntries(poll_entries_);
  TimeNs wake_at = std::min(next_chores_, drained_until_ + events_.TimeToFill() * 2 / 5);
  wake_at = std::min(wake_at, drained_until_ + memory_.TimeToNextVisit(drained_until_));
  wake_at = std::min(wake_at, drained_until_ + libraries_.TimeToNextVisit(drained_until_));
  if (request_.duration && !stopped_at_) wake_at = std::min(wake_at, *request_.duration);
  poll(poll_entries_.data(), poll_entries_.size(),
       static_cast<int>(std::max<TimeNs>(wake_at - Now() + kMillisecond - 1, 0) / kMillisecond));

  if (poll_entries_.front().revents != 0) signals_->Read();
  if (!stopped_at_) events_.SetShortCopies(crowd_.IsCrowded());
  Drain();
  perfetto_.Serve(std::span(poll_entries_).subspan(first_producer));
  // A full buffer may wake us a little before the chores are due, and saves another waking.
  if (drained_until_ >= next_chores_ - kChoreInterval / 3) DoChores();
  if (memory_.IsFull() || libraries_.IsFull()) Save(session_.events().TakeCorrections());
}

void LiveRecording::DoChores() {
  const TimeNs now = drained_until_;
  next_chores_ = now + kChoreInterval;
  if (perf::CpuLedger* ledger = stopped_at_ ? nullptr : session_.ledger()) {
    constexpr TimeNs kLifeOfCpuTimers = 2 * kSecond;
    session_.Settle(now);
    if (now >= next_scrape_ || ledger->includes_kernel()) CheckCpuClocks();
    events_.SetCpuTimers(now - ledger->latest_short_thread() < kLifeOfCpuTimers);
  }
  runtime_files_.Poll(now);
  if (!stopped_at_ && request_.has_waits) inspector_.InspectLongWaits(now);
  // A browser's forks say what they are for by changing their command line.
  for (; !young_processes_.empty() && now - young_processes_.front()->begin > kWaitForNames;
       young_processes_.pop_front()) {
    if (!young_processes_.front()->has_ended) ReadCommandLine(*young_processes_.front());
  }
  if (now >= next_scrape_ || now >= next_save_) {
    next_scrape_ = now + kScrapeInterval;
    perfetto_.Scrape();
  }
  session_.events().Release(now - kWaitForNames);
  libraries_.Release(now - kWaitForNames);
  memory_.DoChores(now - kWaitForNames);
  if (now >= next_save_) {
    next_save_ = now + kSaveInterval;
    Save(session_.events().TakeCorrections());
  }
}

void LiveRecording::CheckCpuClocks() {
  if (session_.ledger() == nullptr) return;
  session_.ledger()->CheckClocks(drained_until_, [&](OsId pid) {
    const std::optional<TimeNs> cpu_time = CpuTimeOf(pid);
    return cpu_time ? std::optional(perf::CpuLedger::ClockValue{*cpu_time, Now()}) : std::nullopt;
  });
}

void LiveRecording::ReadCommandLine(const perf::ProcessState& process) {
  // The process may have run another program by now.
  const std::optional<TaskStatus> status = StatusOf(process.pid, process.pid);
  const perf::ThreadState* main_thread = session_.tasks().FindThread(process.pid);
  if (!status || main_thread == nullptr ||
      status->name != trace_.strings[trace_.threads[main_thread->index].name])
    return;
  const StringIndex text = trace_.strings.Intern(CommandLineOf(process.pid));
  if (text.valid()) trace_.processes[process.index].command_line = text;
}

void LiveRecording::CountMissingSamples() {
  events_.ForEachUntoldLoss(
      [&](perf::EventRole role, uint64_t count) { session_.CountLoss(role, count); });
  if (call_ring_) problems_.Add(kLostCallStacks, call_ring_->overflows());
}

void LiveRecording::CountMissingHeaps() {
  if (!producer_heaps_) return;
  for (const std::string_view name : {kMallocHeap, kJavaScriptHeap}) {
    const auto is_named = [&](const Heap& heap) { return trace_.strings[heap.name] == name; };
    if (std::none_of(trace_.heap.heaps.begin(), trace_.heap.heaps.end(), is_named)) {
      problems_.Add(kNoHeapProfiler, 1, name);
    }
  }
}

void LiveRecording::CountMissingLibrary() {
  if (libraries_.has_any()) return;
  if (request_.heap_interval && request_.command.empty()) {
    problems_.Add(kNoReportedHeaps, 1);
    tell_(fmt::format("no process reported a heap. {}", kNoReportedHeaps.remedy));
  }
  if (!request_.url_filters.empty()) {
    tell_("--url-filter had no effect: on Linux, only programs that use tracelode.h are given it");
  }
}

void LiveRecording::UpdateProblems() {
  ProblemList found;
  session_.ReportProblems(found);
  memory_.ReportProblems(found);
  if (producer_heaps_) {
    found.AddAll(producer_heaps_->problems());
  }
  trace_.problems = {};
  for (const ProblemList* list :
       {&std::as_const(found), &runtime_files_.problems(), &perfetto_.problems(),
        &libraries_.CollectProblems(), &std::as_const(problems_)}) {
    for (const Problem& problem : *list) {
      if (!has_gecko_stacks_ || problem.kind != perf::kFirefoxCodeUnnamed.id)
        trace_.problems.Add(problem);
    }
  }
}

void LiveRecording::Save(std::span<const StackCorrection> corrections) {
  trace_.recording.duration =
      stopped_at_.value_or(std::max<TimeNs>(drained_until_ - kWaitForNames, 0));
  libraries_.PrepareSave();
  memory_.PrepareSave(drained_until_);
  UpdateProblems();
  LateChanges changes = heaps().HandOverBlocks();
  changes.stacks.assign(corrections.begin(), corrections.end());
  if (recent_) {
    recent_->Take(changes);
    if (!stopped_at_) file_.SaveDraft([&] { return TakeRecentEvents(); });
  } else {
    file_.Save(trace_, changes);
    // A Gecko profile is matched against all samples at the end.
    file_.ReleaseEvents(trace_, /*keeps_cpu_events=*/request_.runs_gecko_profiler);
  }
  if (cpu_stacks_ && cpu_stacks_->Prune()) BeginCpuStacks();
  if (!recent_ && !stopped_at_) StopIfFileIsFull();
}

void LiveRecording::BeginCpuStacks() {
  session_.events().BeginStacks(cpu_stacks_->tree());
  if (!recent_) file_.BeginCpuStacks(cpu_stacks_->tree());
}

void LiveRecording::StopIfFileIsFull() {
  std::optional<std::string> cause = file_.failure();
  if (!cause && request_.max_bytes && file_.size() >= *request_.max_bytes) {
    cause = fmt::format("the file reached {} after {}", FormatBytes(*request_.max_bytes),
                        FormatDuration(drained_until_));
    problems_.Add(kSizeLimit, 1);
  }
  if (!cause) return;
  if (!request_.command.empty()) tell_(*cause + "; the command runs on unrecorded");
  StopSampling();
}

void LiveRecording::MergeGeckoProfile(const std::string& path) {
  try {
    const gecko::Merge merge =
        gecko::MergeGeckoProfile({"Firefox's profile", OpenSource(path)}, origin_, trace_);
    has_gecko_stacks_ = true;
    for (const ProcessIndex process : merge.mended) session_.events().NoteMended(process);
    problems_.AddAll(merge.problems);
    Save(merge.corrections);
  } catch (const Error& error) {
    problems_.Add(kNoGeckoProfile, 1, error.what());
  }
}

}  // namespace tracelode::record
