#include "record/recorder.h"

#include <fmt/format.h>

#include <csignal>

#include "base/text/units.h"
#include "base/text/utf8.h"
#include "record/heap_problems.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/launch/command_setup.h"
#include "record/linux/launch/own_process.h"
#include "record/linux/launch/target.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/os/system_error.h"
#include "record/linux/proc/attach.h"
#include "record/linux/proc/stray_processes.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kHandedOff = {
    "browser_handed_off", "Browsers that ended without running any script",
    "A browser whose profile is in use hands its URL to the running copy, which was not recorded. "
    "Close that copy, leave the profile flag out, or record the copy with --pid."};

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
                    .is_by_cpu = request.is_system_wide,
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

class CommandRun {
 public:
  CommandRun(const RecordRequest& request, const Tell& tell)
      : request_(request), tell_(tell), setup_(request, tell) {}

  RecordResult Run(const EventPlan& plan, Progress& progress) {
    LibraryInvitation invitation(request_);
    std::vector<std::unique_ptr<RuntimeRun>> runtimes = setup_.Prepare(plan, invitation);
    const Launch& launch = setup_.launch();
    Target target(launch, setup_.user(), /*has_own_session=*/setup_.is_browser());
    ReadyThisProcess();
    LiveRecording recording(request_, plan, std::move(invitation), std::move(runtimes), tell_);
    setup_.Join(recording);
    recording.processes().ExpectCommand(
        target.pid(), NarrowToUtf8(AsBytes(fmt::format("{}", fmt::join(launch.words, " ")))));
    if (const int error = recording.events().Attach(target.pid()); error != 0) {
      ThrowSystemError("record " + launch.words.front(), error);
    }
    setup_.FollowLaunches(recording);
    StrayProcesses strays(recording, request_.has_waits, setup_.PortalFolder());
    setup_.TellOfChanges(recording);
    target.Start();
    setup_.SetFolderInUse(true);

    bool is_command_lost = false;
    recording.RunUntil([&] {
      strays.Visit();
      if (strays.IsLost(target.pid(), 2 * kSecond) && !std::exchange(is_command_lost, true))
        setup_.TellOfLostCommand();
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
    if (setup_.is_browser() && !was_stopped && target.status() == 0 && has_followed_all &&
        !recording.processes().has_seen_generated_code()) {
      recording.problems().Add(kHandedOff, 1);
      tell_(fmt::format("{} ended without running any script. {}", launch.words.front(),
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
    result.additions = launch.additions;
    result.was_interrupted = was_interrupted;
    return result;
  }

 private:
  void TellOfUnseenHeaps(const ProblemList& problems) const {
    for (const Problem& problem : problems) {
      if (problem.kind == kHeapNotSeen.id || problem.kind == kOwnMalloc.id ||
          problem.kind == kNoHeapProfiler.id) {
        tell_(problem.Message());
      }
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

    if (setup_.is_browser()) {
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
                       setup_.is_browser() ? 3 * kSecond : kSecond / 4);
    recording.processes().ForgetVanished();
    const bool are_gone = recording.processes().running_pids().empty();
    setup_.SetFolderInUse(!are_gone);
    if (are_gone) return;
    tell_(fmt::format(
        "the command has left {} running, which the recording does not wait for",
        FormatCountOf(recording.processes().running_pids().size(), "process", "processes")));
  }

  const RecordRequest& request_;
  const Tell& tell_;
  CommandSetup setup_;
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
