#include "record/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "base/text/units.h"
#include "base/text/utf8.h"
#include "record/heap_problems.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/launch/confinement.h"
#include "record/linux/launch/own_process.h"
#include "record/linux/launch/scratch_folder.h"
#include "record/linux/launch/target.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/system_error.h"
#include "record/linux/probe/call_probe.h"
#include "record/linux/proc/attach.h"
#include "record/linux/proc/stray_processes.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kHandedOff = {
    "browser_handed_off", "Browsers that ended without running any script",
    "A browser whose profile is in use hands its URL to the running copy, which was not recorded. "
    "Close that copy, leave the profile flag out, or record the copy with --pid."};

constexpr ProblemKind kNoCallProbe = {
    "call_probe_missing", "Recordings without the library that times system calls",
    "Time in the kernel and short waits have no stacks. Install Tracelode with its lib folder, and "
    "allow files of a few megabytes (ulimit -f)."};

constexpr ProblemKind kConfinedProgram = {
    "confined_heap_not_seen", "Packages whose malloc and mmap calls were not recorded",
    "A Snap or Flatpak loads no preloaded library. Use another build of the program."};

EventPlan PlanFor(const RecordRequest& request) {
  const Permissions permissions = Permissions::Probe();
  if (permissions.own_processes_error != 0) {
    throw Error(
        fmt::format("cannot record, because {}. {}", permissions.Obstacle(), permissions.Remedy()));
  }
  if (request.is_system_wide && !permissions.sees_all_processes) {
    throw Error("--all needs root; use sudo, or run: sudo sysctl kernel.perf_event_paranoid=0");
  }
  EventPlan plan = {.rate = request.rate,
                    .has_kernel = permissions.sees_kernel,
                    .has_waits = request.has_waits,
                    .starts_at_exec = !request.command.empty(),
                    .has_cpu_timers = permissions.sees_all_processes && permissions.sees_kernel &&
                                      !request.is_system_wide && request.rate != 0,
                    .fault_period = request.fault_period};
  if (request.records_vm) plan.calls = Permissions::UsableCallTracepoints();
  if (request.records_vm && !plan.calls && request.command.empty()) {
    throw Error(
        "--vm needs root to record a process that is running already; use sudo, or record a "
        "command");
  }
  return plan;
}

void SetUserEnvironment(const Account& user, Launch& launch) {
  launch.environment["HOME"] = user.home;
  launch.environment["USER"] = launch.environment["LOGNAME"] = user.name;
  const std::string session_folder = fmt::format("/run/user/{}", user.uid);
  launch.environment.erase("XDG_RUNTIME_DIR");
  if (access(session_folder.c_str(), F_OK) == 0)
    launch.environment["XDG_RUNTIME_DIR"] = session_folder;
}

// A browser does not start without a home to write to, which accounts such as nobody lack.
void EnsureHome(const std::optional<Account>& user, Launch& launch) {
  struct stat status = {};
  const std::string& home = launch.environment["HOME"];
  const bool is_usable = stat(home.c_str(), &status) == 0 &&
                         (user ? status.st_uid == user->uid : access(home.c_str(), W_OK) == 0);
  if (!is_usable) launch.ReplaceVariable("HOME", launch.AddFolder("home"));
}

class CommandRun {
 public:
  CommandRun(const RecordRequest& request, const Tell& tell)
      : request_(request),
        tell_(tell),
        user_(Account::ForCommand(request.user)),
        launch_(Launch::Of(request.command)),
        package_(Confinement::Of(launch_)),
        runtime_(FindRuntime()) {
    const std::vector<const Runtime*> runtimes = RuntimesUnder(runtime_);
    if (request.runs_gecko_profiler &&
        std::count(runtimes.begin(), runtimes.end(), &kFirefoxRuntime) == 0)
      throw UsageError("--gecko needs Firefox as the command, or a script that starts it");
  }

  RecordResult Run(const EventPlan& plan, Progress& progress) {
    const bool is_firefox = &runtime_ == &kFirefoxRuntime;
    // Chromium has a heap profiler of its own.
    const bool probes_heap = !runtime_.is_browser || is_firefox;
    probe_ = {.heap_interval = probes_heap ? request_.heap_interval : std::nullopt,
              .records_vm = request_.records_vm && !plan.calls,
              .expects_sandbox = runtime_.is_browser,
              .is_firefox = is_firefox};
    const bool lacks_probe = package_ && probe_.is_needed();
    if (lacks_probe) GiveUpProbe();
    LibraryInvitation invitation(request_);
    // It changes nothing for other programs, so the user is not told.
    if (&runtime_ != &kNoRuntime || probe_.is_needed())
      launch_.environment[probe::kRequestVariable] = invitation.Text(/*has_pid=*/false);
    std::vector<std::unique_ptr<RuntimeRun>> runtimes = Prepare();
    // With privileges, the kernel gives those stacks.
    const bool times_calls =
        !plan.has_kernel && plan.rate != 0 && &runtime_ != &kNoRuntime && !package_;
    std::optional<CallRingReader> call_ring = PrepareCallProbe(times_calls, runtimes);
    Target target(launch_, user_, /*has_own_session=*/runtime_.is_browser);
    ReadyThisProcess();
    LiveRecording recording(request_, plan, std::move(invitation), std::move(runtimes), tell_);
    recording.problems().Add(kNoCallProbe, times_calls && !call_ring ? 1 : 0);
    if (lacks_probe) recording.problems().Add(kConfinedProgram, 1, package_->Describe());
    if (call_ring) recording.kernel().ExpectTimedCalls(std::move(*call_ring));
    if (probe_.is_needed()) recording.memory().ExpectProbes(std::move(probe_listener_), probe_);
    recording.processes().ExpectCommand(
        target.pid(), NarrowToUtf8(AsBytes(fmt::format("{}", fmt::join(launch_.words, " ")))));
    if (const int error = recording.events().Attach(target.pid()); error != 0) {
      ThrowSystemError("record " + launch_.words.front(), error);
    }
    recording.ExpectCommand(launch_, std::move(launch_listener_));
    const bool has_portal = package_ && package_->kind == Confinement::Kind::kFlatpak;
    StrayProcesses strays(recording, request_.has_waits, has_portal ? launch_.folder : "");
    TellOfChanges(recording);
    target.Start();
    if (scratch_) scratch_->set_is_in_use(true);

    bool is_command_lost = false;
    recording.RunUntil([&] {
      strays.Visit();
      if (strays.IsLost(target.pid(), 2 * kSecond) && !std::exchange(is_command_lost, true))
        TellOfLostCommand();
      return target.HasEnded() || recording.IsOver();
    });
    const bool was_stopped = recording.IsOver();
    // Ctrl-C may have reached the command first.
    const bool has_own_end = target.HasEnded() && recording.signals().count() == 0;
    recording.trace().recording.command_end =
        has_own_end ? target.end() : CommandEnd{CommandEnd::Kind::kStopped};
    if (has_own_end)
      recording.kernel().NoteCommandUsage(target.pid(), target.cpu_time(), target.faults());
    if (was_stopped || request_.leaves_no_process) EndCommand(target, recording);
    AwaitChildren(recording);
    const bool has_followed_all = strays.Finish();
    if (runtime_.is_browser && !was_stopped && target.status() == 0 && has_followed_all &&
        !recording.processes().has_seen_generated_code()) {
      recording.problems().Add(kHandedOff, 1);
      tell_(fmt::format("{} ended without running any script. {}", launch_.words.front(),
                        kHandedOff.remedy));
    }

    const bool was_interrupted = recording.signals().count() > 0;
    RecordResult result = recording.Finish(progress);
    TellOfUnseenHeaps(result.problems);

    // To be ended along with the recording is no failure.
    const int signal = target.status() - 128;
    const bool was_ended = was_stopped && (signal == SIGINT || signal == SIGTERM ||
                                           signal == SIGKILL || signal == SIGHUP);
    result.status = was_ended ? 0 : target.status();
    result.additions = launch_.additions;
    result.was_interrupted = was_interrupted;
    return result;
  }

 private:
  const Runtime& FindRuntime() {
    if (!package_) return RuntimeOf(request_, launch_);
    launch_.flag_position = package_->flag_position;
    const Runtime& runtime =
        request_.runtime != nullptr ? *request_.runtime : RecogniseProgram(package_->ProgramName());
    // Any other program is readied through /tmp and LD_PRELOAD. A package's Node and Java are
    // still named from their memory.
    return runtime.is_browser ? runtime : kNoRuntime;
  }

  void GiveUpProbe() {
    tell_(fmt::format("{} cannot see inside {}, which loads no preloaded library. {}",
                      probe_.heap_interval ? "--heap" : "--vm without root", package_->Describe(),
                      runtime_.is_browser ? kUnconfinedBuild : "Use another build."));
    probe_ = {};
  }

  std::vector<std::unique_ptr<RuntimeRun>> Prepare() {
    if (user_) SetUserEnvironment(*user_, launch_);
    ApplyCallersWishes();
    if (&runtime_ == &kNoRuntime && !probe_.is_needed()) return {};
    // A package's folder is in the user's home.
    std::optional<FileAccessAs> access;
    if (package_ && user_) access.emplace(*user_);
    const std::string parent = package_ ? package_->SharedFolder(launch_.environment["HOME"]) : "";
    launch_.folder = scratch_.emplace(user_, parent).path();
    if (runtime_.is_browser && !package_) EnsureHome(user_, launch_);
    if (probe_.is_needed()) probe_listener_ = PreloadProbe(launch_, probe_, user_.has_value());
    std::vector<std::unique_ptr<RuntimeRun>> runs;
    for (const Runtime* runtime : RuntimesUnder(runtime_)) {
      runs.push_back(runtime->start({.request = request_,
                                     .launch = launch_,
                                     .tell = tell_,
                                     .is_command = runtime == &runtime_,
                                     .user = user_,
                                     .is_confined = package_.has_value()}));
    }
    launch_listener_ = ListenForLaunches(runs, launch_);
    scratch_->HandOver();
    if (!runtime_.is_browser) {
      for (const std::unique_ptr<RuntimeRun>& run : runs)
        run->Adopt(RecogniseProgram(launch_.program), launch_, kUnknownOsId);
    }
    return runs;
  }

  std::optional<CallRingReader> PrepareCallProbe(
      bool times_calls, const std::vector<std::unique_ptr<RuntimeRun>>& runtimes) {
    const bool is_wanted =
        std::any_of(runtimes.begin(), runtimes.end(), std::mem_fn(&RuntimeRun::needs_call_probe)) &&
        (geteuid() != 0 || MayAnyoneLoadCallProbe());
    if (!IsCallProbeInstalled() || !(times_calls || is_wanted)) return std::nullopt;
    PreloadCallProbe(launch_);
    return times_calls ? TimeCalls(launch_) : std::nullopt;
  }

  void ApplyCallersWishes() {
    for (const auto& [name, value] : request_.environment) launch_.ReplaceVariable(name, value);
    launch_.ends_with_recorder = request_.leaves_no_process;
    if (request_.command_log.empty()) return;
    log_ = Descriptor(
        open(request_.command_log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!log_.valid()) ThrowSystemError("write " + request_.command_log);
    launch_.output = log_.get();
  }

  void TellOfUnseenHeaps(const ProblemList& problems) const {
    for (const Problem& problem : problems) {
      if (problem.kind == kHeapNotSeen.id || problem.kind == kOwnMalloc.id ||
          problem.kind == kNoHeapProfiler.id) {
        tell_(problem.Message());
      }
    }
  }

  void TellOfLostCommand() const {
    tell_(fmt::format(
        "the kernel does not let us record {}, which runs with privileges of its own. {}",
        package_ ? package_->Describe() : launch_.words.front(),
        package_ ? kUnconfinedBuild : "Record with --all as root."));
  }

  void TellOfChanges(const LiveRecording& recording) const {
    if (user_) tell_(fmt::format("running {} as {}", launch_.words.front(), user_->name));
    if (!launch_.additions.empty()) {
      tell_(launch_.DescribeAdditions());
    }
    for (const std::unique_ptr<RuntimeRun>& runtime : recording.runtimes()) {
      if (!runtime->advice().empty()) tell_(runtime->advice());
    }
  }

  void EndCommand(Target& target, LiveRecording& recording) const {
    const bool was_recording = !recording.has_stopped();
    recording.StopSampling();
    for (const std::unique_ptr<RuntimeRun>& runtime : recording.runtimes())
      runtime->BeforeEnd(recording, {.was_recording = was_recording,
                                     .is_command_running = !target.end().is_known()});
    const auto has_ended = [&] { return target.HasEnded(); };
    const auto have_all_ended = [&] {
      return target.HasEnded() && recording.processes().running_pids().empty();
    };
    const auto signal_all = [&](int number) {
      recording.processes().SignalAll(number);
      if (!target.HasEnded() && !recording.processes().running_pids().contains(target.pid()))
        kill(target.pid(), number);
    };

    if (runtime_.is_browser) {
      // It ends its children in good order, unless it is only a script that started the browser.
      if (!target.HasEnded()) kill(target.pid(), SIGTERM);
      if (recording.Await(5 * kSecond, has_ended) && recording.Await(kSecond, have_all_ended))
        return;
    } else if (recording.signals().count() > 0) {
      // It may have got the signal too, and be cleaning up.
      recording.Await(recording.signals().came_from_keyboard() ? 3 * kSecond : kSecond / 4,
                      have_all_ended);
    }
    signal_all(SIGTERM);
    if (recording.Await(5 * kSecond, have_all_ended)) return;
    signal_all(SIGKILL);
    recording.Await(kSecond, have_all_ended);
  }

  void AwaitChildren(LiveRecording& recording) {
    recording.Drain();
    recording.RunUntil([&] { return recording.processes().running_pids().empty(); },
                       runtime_.is_browser ? 3 * kSecond : kSecond / 4);
    recording.processes().ForgetVanished();
    const bool are_gone = recording.processes().running_pids().empty();
    if (scratch_) scratch_->set_is_in_use(!are_gone);
    if (are_gone) return;
    tell_(fmt::format(
        "the command has left {} running, which the recording does not wait for",
        FormatCountOf(recording.processes().running_pids().size(), "process", "processes")));
  }

  const RecordRequest& request_;
  const Tell& tell_;
  std::optional<Account> user_;
  Launch launch_;
  std::optional<Confinement> package_;
  const Runtime& runtime_;
  std::optional<ScratchFolder> scratch_;
  ProbeSettings probe_;
  Descriptor probe_listener_;
  Descriptor launch_listener_;
  Descriptor log_;
};

}  // namespace

RecordResult Record(const RecordRequest& request, const Tell& tell, Progress& progress) {
  if (!request.command.empty()) {
    const FileLimitKeeper file_limit;
    CommandRun run(request, tell);
    return run.Run(PlanFor(request), progress);
  }
  const EventPlan plan = PlanFor(request);
  ReadyThisProcess();
  LiveRecording recording(request, plan, LibraryInvitation(request), {}, tell);
  std::optional<OsId> pid;
  if (request.pid) pid = AttachToProcess(*request.pid, request.has_waits, recording);
  if (!request.pid) AttachToMachine(request.has_waits, recording);
  tell(DescribeEnd(request));
  recording.RunUntil([&] {
    return recording.IsOver() || (pid && !recording.processes().running_pids().contains(*pid));
  });
  return recording.Finish(progress);
}

}  // namespace tracelode::record
