#include "record/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "base/text/text.h"
#include "base/text/units.h"
#include "record/heap_problems.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/launch/gecko_request.h"
#include "record/linux/launch/own_process.h"
#include "record/linux/launch/scratch_folder.h"
#include "record/linux/launch/target.h"
#include "record/linux/loop/live_js_heaps.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/probe/call_probe.h"
#include "record/linux/proc/attach.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/chromium/chromium_js_heap.h"
#include "record/runtimes/chromium/chromium_page.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/runtimes/node/node.h"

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
        runtime_(request.runtime.value_or(Recognise(launch_))) {
    if (request.runs_gecko_profiler && runtime_ != Runtime::kFirefox) {
      throw UsageError("--gecko needs Firefox as the command, or --runtime firefox");
    }
  }

  RecordResult Run(const EventPlan& plan, Progress& progress) {
    probe_ = {IsBrowser(runtime_) ? std::nullopt : request_.heap_interval,
              request_.records_vm && !plan.calls, IsBrowser(runtime_)};
    LibraryInvitation invitation(request_);
    // It changes nothing for other programs, so the user is not told.
    if (runtime_ != Runtime::kNone || probe_.is_needed())
      launch_.environment[probe::kRequestVariable] = invitation.Text(/*has_pid=*/false);
    Descriptor producer_listener = Prepare();
    // With privileges, the kernel gives those stacks.
    const bool times_calls = !plan.has_kernel && plan.rate != 0 && runtime_ != Runtime::kNone;
    std::optional<CallRingReader> call_ring = PrepareCallProbe(times_calls);
    Target target(launch_, user_, /*has_own_session=*/IsBrowser(runtime_));
    ReadyThisProcess();
    LiveRecording recording(request_, plan, std::move(producer_listener), std::move(invitation),
                            tell_);
    recording.problems().Add(kNoCallProbe, times_calls && !call_ring ? 1 : 0);
    if (call_ring) recording.ExpectTimedCalls(std::move(*call_ring));
    if (runtime_ == Runtime::kNode) recording.runtime_files().ExpectNode(launch_);
    if (probe_.is_needed()) recording.memory().ExpectProbes(std::move(probe_listener_), probe_);
    if (request_.heap_interval) ExpectHeaps(recording);
    recording.ExpectCommand(
        target.pid(), NarrowToUtf8(AsBytes(fmt::format("{}", fmt::join(launch_.words, " ")))));
    if (const int error = recording.events().Attach(target.pid()); error != 0) {
      ThrowSystemError("record " + launch_.words.front(), error);
    }
    TellOfChanges();
    target.Start();
    if (scratch_) scratch_->set_is_in_use(true);

    RunToEnd(target, recording);
    const bool was_stopped = recording.IsOver();
    // Ctrl-C may have reached the command first.
    const bool has_own_end = target.HasEnded() && recording.signals().count() == 0;
    recording.NoteCommandEnd(target.pid(),
                             has_own_end ? target.end() : CommandEnd{CommandEnd::Kind::kStopped},
                             target.cpu_time());
    if (was_stopped || request_.leaves_no_process) EndCommand(target, recording);
    AwaitChildren(recording);
    if (js_heap_) recording.problems().Add(kLostJsHeapProfiles, js_heap_->lost_profiles());
    if (IsBrowser(runtime_) && !was_stopped && target.status() == 0 &&
        !recording.has_seen_generated_code()) {
      recording.problems().Add(kHandedOff, 1);
      tell_(fmt::format("{} ended without running any script. {}", launch_.words.front(),
                        kHandedOff.remedy));
    }

    const bool was_interrupted = recording.signals().count() > 0;
    RecordResult result = recording.Finish(
        request_.runs_gecko_profiler ? FindGeckoProfile(launch_, gecko_pid_) : std::nullopt,
        progress);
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
  Descriptor Prepare() {
    if (user_) SetUserEnvironment(*user_, launch_);
    ApplyCallersWishes();
    if (runtime_ == Runtime::kNone && !probe_.is_needed()) return {};
    launch_.folder = scratch_.emplace(user_).path();
    if (IsBrowser(runtime_)) EnsureHome(user_, launch_);
    if (probe_.is_needed()) probe_listener_ = PreloadProbe(launch_, probe_, user_.has_value());
    if (runtime_ == Runtime::kNode) PrepareNode(launch_, RuntimeInterval());
    if (runtime_ == Runtime::kChromium) {
      PrepareDevTools();
      PrepareChromium(launch_);
    }
    if (runtime_ == Runtime::kElectron) PrepareElectron(launch_);
    if (runtime_ == Runtime::kFirefox) PrepareFirefox(request_, launch_);
    // A script may start a Chromium too.
    const bool may_be_chromium = runtime_ != Runtime::kFirefox && runtime_ != Runtime::kNone;
    Descriptor listener = may_be_chromium ? ListenForProducers(launch_) : Descriptor();
    scratch_->HandOver();
    return listener;
  }

  std::optional<CallRingReader> PrepareCallProbe(bool times_calls) {
    const bool guards_node =
        runtime_ == Runtime::kNode && (geteuid() != 0 || MayAnyoneLoadCallProbe());
    if (!IsCallProbeInstalled() || !(times_calls || guards_node)) return std::nullopt;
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

  std::optional<uint64_t> RuntimeInterval() const {
    if (!request_.heap_interval) return std::nullopt;
    return RuntimeHeapInterval(*request_.heap_interval);
  }

  void PrepareDevTools() {
    if (!DevToolsPipe::SuitsLaunch(launch_)) return;
    const std::optional<std::string> url = DelayedPage::TakeUrl(launch_);
    if (url || request_.heap_interval) pipe_.emplace(launch_);
    if (url) page_.emplace(*url, *pipe_);
  }

  void ExpectHeaps(LiveRecording& recording) {
    if (runtime_ == Runtime::kNode) {
      recording.memory().ExpectNode(launch_.folder, *RuntimeInterval(),
                                    recording.runtime_files().node_tasks());
      recording.problems().Add(kLostJsHeapProfiles, MayReadOurScripts(launch_) ? 0 : 1,
                               launch_.words.front());
    }
    if (runtime_ == Runtime::kChromium || runtime_ == Runtime::kElectron) {
      recording.ExpectChromiumHeaps(*RuntimeInterval());
    }
    if (runtime_ == Runtime::kFirefox)
      recording.problems().Add(kOwnMalloc, 1, launch_.words.front());
  }

  void RunToEnd(Target& target, LiveRecording& recording) {
    if (pipe_ && request_.heap_interval) {
      js_heap_.emplace(*pipe_, js_heap_sink_.emplace(recording, *RuntimeInterval()),
                       *RuntimeInterval());
    }
    const auto is_over = [&] {
      if (js_heap_ && !recording.has_stopped()) {
        js_heap_->Advance();
        js_heap_sink_->EndWorkers();
      }
      if (pipe_) pipe_->Serve();
      return target.HasEnded() || recording.IsOver();
    };
    if (page_) {
      recording.RunUntil([&] {
        return page_->Advance([&] { return recording.AreRenderersReporting(); }) || is_over();
      });
      if (!page_->was_opened())
        tell_(fmt::format("the browser was never ready to open {}", page_->url()));
    }
    recording.RunUntil(is_over);
  }

  void TellOfUnseenHeaps(const ProblemList& problems) const {
    for (const Problem& problem : problems) {
      if (problem.kind == kHeapNotSeen.id || problem.kind == kOwnMalloc.id ||
          problem.kind == kNoHeapProfiler.id) {
        tell_(problem.Message());
      }
    }
  }

  void TellOfChanges() const {
    if (user_) tell_(fmt::format("running {} as {}", launch_.words.front(), user_->name));
    if (!launch_.additions.empty()) {
      tell_(launch_.DescribeAdditions());
    }
    const bool is_root = user_ ? user_->uid == 0 : geteuid() == 0;
    if (is_root && runtime_ == Runtime::kChromium && !launch_.HasFlag("--no-sandbox")) {
      tell_(
          "Chromium does not start as root while it has its sandbox; name another user with "
          "--user");
    }
  }

  // Readings can be seconds apart. The collection that this one causes is not recorded.
  void ReadJsHeapsAtEnd(const Target& target, LiveRecording& recording) {
    constexpr TimeNs kPatience = 10 * kSecond;
    if (NodeHeaps* node = recording.memory().node_heaps()) {
      node->AskForLastReadings(recording.end());
      Await(
          kPatience / 2, [&] { return node->TakeLastReadings(); }, recording);
    }
    if (!js_heap_ || target.end().is_known()) return;
    js_heap_->AskForLastReadings();
    const auto are_taken = [&] {
      pipe_->Serve();
      return js_heap_->TakeLastReadings();
    };
    if (!Await(kPatience, are_taken, recording))
      recording.problems().Add(kUnreadJsHeaps, 1, launch_.words.front());
  }

  void EndCommand(Target& target, LiveRecording& recording) {
    const bool was_recording = !recording.has_stopped();
    recording.StopSampling();
    if (was_recording) ReadJsHeapsAtEnd(target, recording);
    const auto has_ended = [&] { return target.HasEnded(); };
    const auto have_all_ended = [&] {
      return target.HasEnded() && recording.running_pids().empty();
    };
    const auto signal_all = [&](int number) {
      recording.SignalRunningProcesses(number);
      if (!target.HasEnded() && !recording.running_pids().contains(target.pid()))
        kill(target.pid(), number);
    };

    if (request_.runs_gecko_profiler) SaveGeckoProfile(recording);
    if (IsBrowser(runtime_)) {
      // It ends its children in good order, unless it is only a script that started the browser.
      if (!target.HasEnded()) kill(target.pid(), SIGTERM);
      if (Await(5 * kSecond, has_ended, recording) && Await(kSecond, have_all_ended, recording))
        return;
    } else if (recording.signals().count() > 0) {
      // It may have got the signal too, and be cleaning up.
      Await(recording.signals().came_from_keyboard() ? 3 * kSecond : kSecond / 4, have_all_ended,
            recording);
    }
    signal_all(SIGTERM);
    if (Await(5 * kSecond, have_all_ended, recording)) return;
    signal_all(SIGKILL);
    Await(kSecond, have_all_ended, recording);
  }

  // A further signal to us cuts the wait short.
  static bool Await(TimeNs patience, const std::function<bool()>& is_done,
                    LiveRecording& recording) {
    const int signals = recording.signals().count();
    recording.RunUntil([&] { return is_done() || recording.signals().count() > signals; },
                       patience);
    return is_done();
  }

  void SaveGeckoProfile(LiveRecording& recording) {
    const std::set<OsId>& pids = recording.running_pids();
    const auto firefox = std::find_if(pids.begin(), pids.end(), AskForGeckoProfile);
    if (firefox == pids.end()) return;
    gecko_pid_ = *firefox;
    tell_("waiting for Firefox to save its profile");
    const std::function<bool()> is_saved = GeckoProfileWatch(launch_, gecko_pid_);
    Await(
        120 * kSecond, [&] { return !pids.contains(gecko_pid_) || is_saved(); }, recording);
  }

  void AwaitChildren(LiveRecording& recording) {
    recording.Drain();
    recording.RunUntil([&] { return recording.running_pids().empty(); },
                       IsBrowser(runtime_) ? 3 * kSecond : kSecond / 4);
    recording.ForgetVanishedProcesses();
    const bool are_gone = recording.running_pids().empty();
    if (scratch_) scratch_->set_is_in_use(!are_gone);
    if (are_gone) return;
    tell_(fmt::format("the command has left {} running, which the recording does not wait for",
                      FormatCountOf(recording.running_pids().size(), "process", "processes")));
  }

  const RecordRequest& request_;
  const Tell& tell_;
  std::optional<Account> user_;
  Launch launch_;
  Runtime runtime_;
  std::optional<ScratchFolder> scratch_;
  ProbeSettings probe_;
  Descriptor probe_listener_;
  Descriptor log_;
  std::optional<DevToolsPipe> pipe_;
  std::optional<DelayedPage> page_;
  std::optional<LiveJsHeaps> js_heap_sink_;
  std::optional<ChromiumJsHeap> js_heap_;
  OsId gecko_pid_ = kUnknownOsId;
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
  LiveRecording recording(request, plan, {}, LibraryInvitation(request), tell);
  std::optional<OsId> pid;
  if (request.pid) pid = AttachToProcess(*request.pid, request.has_waits, recording);
  if (!request.pid) AttachToMachine(request.has_waits, recording);
  tell(DescribeEnd(request));
  recording.RunUntil(
      [&] { return recording.IsOver() || (pid && !recording.running_pids().contains(*pid)); });
  return recording.Finish(std::nullopt, progress);
}

}  // namespace tracelode::record
