#include "record/linux/launch/command_setup.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "record/linux/os/system_error.h"
#include "record/runtimes/firefox/firefox.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoCallProbe = {
    "call_probe_missing", "Recordings without the library that times system calls",
    "Time in the kernel and short waits have no stacks. Install Tracelode with its lib folder, and "
    "allow files of a few megabytes (ulimit -f)."};

constexpr ProblemKind kConfinedProgram = {
    "confined_heap_not_seen", "Packages whose malloc and mmap calls were not recorded",
    "A Snap or Flatpak loads no preloaded library. Use another build of the program."};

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

}  // namespace

CommandSetup::CommandSetup(const RecordRequest& request, const Tell& tell)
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

std::vector<std::unique_ptr<RuntimeRun>> CommandSetup::Prepare(
    const EventPlan& plan, const LibraryInvitation& invitation) {
  ChooseProbe(plan);
  // It changes nothing for other programs, so the user is not told.
  if (&runtime_ != &kNoRuntime || probe_.is_needed())
    launch_.environment[probe::kRequestVariable] = invitation.Text(/*has_pid=*/false);
  std::vector<std::unique_ptr<RuntimeRun>> runtimes = StartRuntimes();
  // With privileges, the kernel gives those stacks.
  times_calls_ = !plan.has_kernel && plan.rate != 0 && &runtime_ != &kNoRuntime && !package_;
  PrepareCallProbe(runtimes);
  return runtimes;
}

void CommandSetup::Join(LiveRecording& recording) {
  recording.problems().Add(kNoCallProbe, times_calls_ && !call_ring_ ? 1 : 0);
  if (package_refuses_probe_) recording.problems().Add(kConfinedProgram, 1, package_->Describe());
  if (call_ring_) recording.kernel().ExpectTimedCalls(std::move(*call_ring_));
  if (probe_.is_needed()) recording.memory().ExpectProbes(std::move(probe_listener_), probe_);
}

void CommandSetup::FollowLaunches(LiveRecording& recording) {
  recording.ExpectCommand(launch_, std::move(launch_listener_));
}

void CommandSetup::SetFolderInUse(bool is_in_use) {
  if (scratch_) scratch_->set_is_in_use(is_in_use);
}

std::string CommandSetup::PortalFolder() const {
  return package_ && package_->kind == Confinement::Kind::kFlatpak ? launch_.folder : "";
}

const Runtime& CommandSetup::FindRuntime() {
  if (!package_) return RuntimeOf(request_, launch_);
  launch_.flag_position = package_->flag_position;
  const Runtime& runtime =
      request_.runtime != nullptr ? *request_.runtime : RecogniseProgram(package_->ProgramName());
  // Any other program is readied through /tmp and LD_PRELOAD. A package's Node and Java are
  // still named from their memory.
  return runtime.is_browser ? runtime : kNoRuntime;
}

void CommandSetup::ChooseProbe(const EventPlan& plan) {
  const bool is_firefox = &runtime_ == &kFirefoxRuntime;
  // Chromium has a heap profiler of its own.
  const bool probes_heap = !runtime_.is_browser || is_firefox;
  probe_ = {.heap_interval = probes_heap ? request_.heap_interval : std::nullopt,
            .records_vm = request_.records_vm && !plan.calls,
            .expects_sandbox = runtime_.is_browser,
            .is_firefox = is_firefox};
  package_refuses_probe_ = package_ && probe_.is_needed();
  if (!package_refuses_probe_) return;
  tell_(fmt::format("{} cannot see inside {}, which loads no preloaded library. {}",
                    probe_.heap_interval ? "--heap" : "--vm without root", package_->Describe(),
                    runtime_.is_browser ? kUnconfinedBuild : "Use another build."));
  probe_ = {};
}

std::vector<std::unique_ptr<RuntimeRun>> CommandSetup::StartRuntimes() {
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

void CommandSetup::PrepareCallProbe(const std::vector<std::unique_ptr<RuntimeRun>>& runtimes) {
  const bool is_wanted =
      std::any_of(runtimes.begin(), runtimes.end(), std::mem_fn(&RuntimeRun::needs_call_probe)) &&
      (geteuid() != 0 || MayAnyoneLoadCallProbe());
  if (!IsCallProbeInstalled() || !(times_calls_ || is_wanted)) return;
  PreloadCallProbe(launch_);
  if (times_calls_) call_ring_ = TimeCalls(launch_);
}

void CommandSetup::ApplyCallersWishes() {
  for (const auto& [name, value] : request_.environment) launch_.ReplaceVariable(name, value);
  launch_.ends_with_recorder = request_.leaves_no_process;
  if (request_.command_log.empty()) return;
  log_ = Descriptor(
      open(request_.command_log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!log_.valid()) ThrowSystemError("write " + request_.command_log);
  launch_.output = log_.get();
}

void CommandSetup::TellOfLostCommand() const {
  tell_(
      fmt::format("the kernel does not let us record {}, which runs with privileges of its own. {}",
                  package_ ? package_->Describe() : launch_.words.front(),
                  package_ ? kUnconfinedBuild : "Record with --all as root."));
}

void CommandSetup::TellOfChanges(const LiveRecording& recording) const {
  if (user_) tell_(fmt::format("running {} as {}", launch_.words.front(), user_->name));
  if (!launch_.additions.empty()) {
    tell_(launch_.DescribeAdditions());
  }
  for (const std::unique_ptr<RuntimeRun>& runtime : recording.runtimes()) {
    if (!runtime->advice().empty()) tell_(runtime->advice());
  }
}

}  // namespace tracelode::record
