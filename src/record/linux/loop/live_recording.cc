#include "record/linux/loop/live_recording.h"

#include <algorithm>

#include "base/text/units.h"
#include "record/linux/loop/live_code.h"
#include "record/linux/os/clock.h"
#include "record/linux/output/file_sink.h"
#include "record/linux/output/keep_last_sink.h"
#include "record/linux/proc/proc_files.h"
#include "record/machine.h"
#include "record/runtimes/runtime.h"
#include "symbols/sources/recorded_sources.h"
#include "symbols/symbolizer.h"

namespace tracelode::record {
namespace {

// Half a minute of deep stacks, in 32 MB.
constexpr size_t kReviewedFrames = 2'000'000;

constexpr ProblemKind kNoReportedHeaps = {
    "heap_not_reported", "Recordings of running processes in which none reported a heap",
    "With --pid or --all, --heap sees only allocators that use tracelode.h. To see malloc, record "
    "a command."};

std::optional<VmSource> VmSourceOf(const RecordRequest& request, const EventPlan& plan) {
  if (!request.records_vm) return std::nullopt;
  return plan.calls ? VmSource::kTracepoints : VmSource::kProbe;
}

std::optional<perf::Sampling> SamplingOf(const EventPlan& plan) {
  if (plan.rate == 0) return std::nullopt;
  return perf::Sampling{.period = kSecond / plan.rate,
                        .includes_kernel = plan.has_kernel,
                        .is_by_cpu = plan.is_by_cpu,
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

std::unique_ptr<Sink> MakeSink(const RecordRequest& request, Trace& trace, TraceFile& file) {
  if (request.kept_time) return std::make_unique<KeepLastSink>(request, trace, file);
  return std::make_unique<FileSink>(request, trace, file);
}

}  // namespace

LiveRecording::LiveRecording(const RecordRequest& request, const EventPlan& plan,
                             LibraryInvitation invitation,
                             std::vector<std::unique_ptr<RuntimeRun>> runtimes, const Tell& tell)
    : request_(request),
      tell_(tell),
      file_(request.output),
      events_(plan),
      session_(trace_, {.observer = this,
                        .find_binary = FindLiveBinary,
                        .read_memory = ReadProcessMemory,
                        .review_frames = kReviewedFrames,
                        .vm_source = VmSourceOf(request, plan),
                        .sampling = SamplingOf(plan),
                        .keeps_waits = plan.has_waits,
                        .has_faults = plan.fault_period != 0}),
      kernel_(request, events_, trace_, session_, origin_),
      processes_(trace_, session_.tasks(), origin_, request.is_system_wide),
      runtime_files_(trace_, session_, origin_),
      memory_(trace_, session_, origin_),
      libraries_(
          std::move(invitation), trace_, session_, memory_.heaps(), origin_,
          [this](ProcessIndex process, TimeNs time) { memory_.ReleaseProcess(process, time); }),
      runtimes_(std::move(runtimes)),
      launches_(runtimes_, memory_, tell),
      sink_(MakeSink(request, trace_, file_)) {
  DescribeThisMachine(trace_.recording);
  trace_.recording.clock_origin = origin_;
  if (const StackTree* stacks = kernel_.cpu_stacks()) sink_->BeginCpuStacks(*stacks);
  if (plan.has_kernel) {
    for (const perf::MappingRecord& mapping : KernelMappings()) session_.MapKernel(mapping);
  }

  // Runtimes' files need the command lines. Memory comes last, since the others add to its heaps.
  std::vector<Source*> sources = {&signals_, &processes_, &runtime_files_, &launches_};
  for (const std::unique_ptr<RuntimeRun>& runtime : runtimes_) {
    for (Source* source : runtime->Join(*this)) sources.push_back(source);
  }
  for (const Runtime* runtime : AllRuntimes()) {
    if (runtime->watch != nullptr)
      sources.push_back(watchers_.emplace_back(runtime->watch(*this, tell)).get());
  }
  sources.insert(sources.end(), {&graphs_, &libraries_, &memory_});
  loop_.emplace(trace_, static_cast<LoopClock&>(*this), kernel_, sources, *sink_,
                [this](const std::string& cause) {
                  if (!request_.command.empty()) tell_(cause + "; the command runs on unrecorded");
                });
}

void LiveRecording::ExpectCommand(const Launch& command, Descriptor listener) {
  runtime_files_.ExpectCommand(command);
  launches_.Listen(std::move(listener), command.folder);
}

void LiveRecording::RunUntil(const std::function<bool()>& is_done, TimeNs patience) {
  for (const TimeNs start = Now(); !is_done() && Now() - start < patience;)
    loop_->Step(has_stopped() ? kAfterTrace : request_.duration.value_or(kAfterTrace));
}

bool LiveRecording::Await(TimeNs patience, const std::function<bool()>& is_done) {
  const int signals = signals_.count();
  RunUntil([&] { return is_done() || signals_.count() > signals; }, patience);
  return is_done();
}

bool LiveRecording::IsOver() const {
  return signals_.count() > 0 || (request_.duration && Now() >= *request_.duration) ||
         (has_stopped() && request_.command.empty()) ||
         (request_.is_finished && request_.is_finished());
}

RecordResult LiveRecording::Finish(Progress& progress) {
  loop_->Stop();
  CountMissingLibrary();
  loop_->Finish();
  // The file now lacks only what takes long, so Ctrl-C may end the wait for it.
  signals_.Restore();
  loop_->AddSlowData();

  Trace& saved = sink_->Complete();
  const CommandEnd::Kind end_kind = trace_.recording.command_end.kind;
  RecordResult result = {
      .samples = request_.kept_time ? saved.samples.size() : session_.events().sample_count(),
      .duration = end(),
      .problems = saved.problems,
      .has_ended_itself =
          end_kind == CommandEnd::Kind::kExited || end_kind == CommandEnd::Kind::kSignalled,
      .is_system_wide = request_.is_system_wide};
  AddNames(saved, progress);
  file_.Finish();
  if (file_.failure())
    throw Error(fmt::format("{}; it holds the recording up to then", *file_.failure()));
  result.bytes = file_.size();
  result.has_kept_earlier_trace = HasRunNothing() && file_.GiveWayToEarlierTrace();
  return result;
}

// That is how a shell says that it could not find or start a program.
bool LiveRecording::HasRunNothing() const {
  const CommandEnd end = trace_.recording.command_end;
  return end.kind == CommandEnd::Kind::kExited && (end.code == 126 || end.code == 127) &&
         trace_.recording.duration < kSecond;
}

void LiveRecording::AddNames(Trace& trace, Progress& progress) {
  if (file_.failure()) return;
  SymbolPath path = request_.symbols.value_or(SymbolPath());
  if (request_.symbols) {
    path.all.push_back(MakeHeldBinarySource(session_.binaries()));
    // Problems about symbols depend on the machine that reads the file.
    const ProblemList problems = trace.problems;
    Symbolize(trace, file_.SavedFrames(), path, progress);
    trace.problems = problems;
  }
  NoteRecordedSources(trace, path.named, request_.keeps_scripts);
  file_.Save(trace, {});
}

void LiveRecording::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  for (Source* source : loop_->sources()) source->OnProcessStart(process);
}

void LiveRecording::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  for (Source* source : loop_->sources()) source->OnProcessEnd(process);
}

void LiveRecording::OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) {
  for (Source* source : loop_->sources()) source->OnLibraryMapping(process);
}

void LiveRecording::OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                                    const perf::CodeMapping& mapping) {
  for (Source* source : loop_->sources()) source->OnModuleMapping(process, mapping);
}

void LiveRecording::OnRuntimeMapping(TimeNs time,
                                     const std::shared_ptr<perf::ProcessState>& process,
                                     const perf::MappingRecord& mapping) {
  for (Source* source : loop_->sources()) source->OnRuntimeMapping(time, process, mapping);
}

void LiveRecording::WaitUntil(TimeNs time, std::span<pollfd> entries) {
  const TimeNs milliseconds = std::max<TimeNs>(time - Now() + kMillisecond - 1, 0) / kMillisecond;
  poll(entries.data(), entries.size(), static_cast<int>(milliseconds));
}

void LiveRecording::CountMissingLibrary() {
  if (libraries_.has_any()) return;
  if (request_.heap_interval && request_.command.empty()) {
    problems().Add(kNoReportedHeaps, 1);
    tell_(fmt::format("no process reported a heap. {}", kNoReportedHeaps.remedy));
  }
  if (!request_.url_filters.empty()) {
    tell_("--url-filter had no effect: on Linux, only programs that use tracelode.h are given it");
  }
}

}  // namespace tracelode::record
