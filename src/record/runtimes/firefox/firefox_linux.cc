#include <algorithm>
#include <chrono>
#include <csignal>

#include "base/text/units.h"
#include "formats/gecko/gecko_merge.h"
#include "record/linux/launch/confinement.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/firefox/firefox.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoGeckoProfile = {
    "gecko_profile_missing", "Profiles that Firefox's own profiler should have saved, and did not",
    "The trace lacks the page's marks and the engine's events. Firefox saves them when it quits or "
    "the recording is stopped, but not when it crashes or is killed."};

constexpr ProblemKind kNoFirefox = {
    "gecko_profile_missing", "Recordings with --gecko in which no Firefox was started",
    "The command, or a program that it starts, must be Firefox. Under a script, a Snap or Flatpak "
    "is not found."};

// Returns whether Firefox's profiler runs for us. `number` tells the recording's browsers apart.
bool PrepareFirefox(const RecordRequest& request, size_t number, Launch& launch) {
  const bool gives_slices =
      request.has_engine_events && !launch.environment.contains("MOZ_PROFILER_STARTUP");
  const bool runs_profiler = gives_slices || request.runs_gecko_profiler;
  if (runs_profiler) {
    launch.SetVariable("MOZ_PROFILER_STARTUP", "1");
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FILTERS", "GeckoMain,DOM Worker", ',');
    launch.SetVariable("MOZ_PROFILER_SHUTDOWN",
                       fmt::format("{}/gecko-{}.json", launch.folder, number));
    launch.SetVariable("MOZ_UPLOAD_DIR", launch.folder);
  }
  if (request.runs_gecko_profiler) {
    // Its own native stacks would double the CPU time.
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FEATURES",
                         request.heap_interval ? "js,memory,jsallocations" : "js", ',');
    return true;
  }

  // Content processes can write these files only if the user has turned their sandbox off.
  launch.SetVariable("IONPERF", "func");
  launch.SetVariable("PERF_SPEW_DIR", launch.folder);
  if (gives_slices) {
    // Markers alone. To sample labels costs several times as much, and they miss minor GCs.
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FEATURES", "nostacksampling,nomarkerstacks", ',');
    launch.SetVariable("MOZ_PROFILER_STARTUP_INTERVAL", "100");
  } else {
    launch.SetVariable("MOZ_USE_PERFORMANCE_MARKER_FILE", "1");
    launch.SetVariable("MOZ_PERFORMANCE_MARKER_DIR", launch.folder);
  }
  return runs_profiler;
}

// A Firefox whose profiler runs for us.
struct ProfiledFirefox {
  // The profile that it has saved, or is saving.
  std::optional<std::string> FindProfile() const {
    for (const std::string& path :
         {fmt::format("{}/profile_0_{}.json", upload_folder, own_pid), shutdown_path}) {
      if (IsRegularFile(path)) return path;
    }
    return std::nullopt;
  }

  std::string upload_folder;  // For a profile that a signal asks for.
  std::string shutdown_path;
  // Of its parent process, once that is known. The second is the one that it knows itself by.
  OsId pid = kUnknownOsId;
  OsId own_pid = kUnknownOsId;
};

// Returns a function that tells, when called now and then, whether that profile is complete.
std::function<bool()> GeckoProfileWatch(const ProfiledFirefox& firefox) {
  using Clock = std::chrono::steady_clock;
  return [firefox, size = uint64_t{0}, changed = Clock::now()]() mutable {
    const SharedSource file = TryOpenFile(firefox.FindProfile().value_or(""));
    if (!file || file->size() == 0) return false;
    if (std::exchange(size, file->size()) != file->size()) changed = Clock::now();
    // It saves the parent's profile first, and that stays if the other processes do not answer.
    constexpr uint64_t kTailSize = 4096;
    const std::vector<uint8_t> tail = file->Read(size - std::min(size, kTailSize), kTailSize);
    const bool has_all_processes =
        AsText(tail).find("profileGatheringLogEnd") != std::string_view::npos;
    const std::chrono::milliseconds patience(has_all_processes ? 100 : 20'000);
    return Clock::now() - changed > patience && AsText(tail).ends_with('}');
  };
}

// Returns false unless it is ready for the request.
bool AskForGeckoProfile(OsId pid) {
  // Until it has its handler, the signal would end it.
  const uint64_t handled = ParseHex(StatusField(pid, pid, "SigCgt")).value_or(0);
  return (handled >> (SIGUSR2 - 1) & 1) != 0 && kill(static_cast<pid_t>(pid), SIGUSR2) == 0;
}

class FirefoxRun : public RuntimeRun, private Source {
 public:
  explicit FirefoxRun(const RuntimeSetup& setup) : setup_(setup) {
    if (!setup.is_command) return;
    GiveFirefoxProfile(setup.request, setup.launch);
    Prepare(setup.launch, kUnknownOsId);
    if (browsers_.empty() && setup.request.has_engine_events)
      set_advice(
          "MOZ_PROFILER_STARTUP is set, so Firefox's profiler is left to you, and the trace gets "
          "none of its events");
  }

  std::vector<std::string_view> Telltales() const override {
    if (setup_.is_command) return {};
    return {"/libxul.so"};
  }

  void Adopt(const Runtime& runtime, Launch& launch, OsId pid) override {
    if (setup_.is_command || &runtime != &kFirefoxRuntime || launch.HasFlag("--version")) return;
    recording_->memory().ExpectFirefox();
    Prepare(launch, pid);
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording_ = &recording;
    return {this};
  }

  void BeforeEnd(LiveRecording& recording, const Ending& /*ending*/) override {
    const std::set<OsId>& pids = recording.processes().running_pids();
    for (const ProfiledFirefox& firefox : browsers_) {
      if (!pids.contains(firefox.pid) || !AskForGeckoProfile(firefox.pid)) continue;
      setup_.tell("waiting for Firefox to save its profile");
      const std::function<bool()> is_saved = GeckoProfileWatch(firefox);
      // It creates the file at once, unless it cannot.
      const TimeNs deadline = recording.Now() + 30 * kSecond;
      recording.Await(120 * kSecond, [&] {
        return !pids.contains(firefox.pid) || is_saved() ||
               (recording.Now() > deadline && !firefox.FindProfile());
      });
    }
  }

 private:
  void Prepare(Launch& launch, OsId pid) {
    if (!PrepareFirefox(setup_.request, browsers_.size(), launch)) return;
    browsers_.push_back({.upload_folder = launch.environment.at("MOZ_UPLOAD_DIR"),
                         .shutdown_path = launch.environment.at("MOZ_PROFILER_SHUTDOWN"),
                         .pid = pid,
                         .own_pid = pid});
  }

  // The command may be a script or a package that starts Firefox.
  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override {
    if (!setup_.is_command || browsers_.empty() || !mapping.binary->path.ends_with("/libxul.so") ||
        recording_->processes().running_pids().contains(browsers_.front().pid))
      return;
    const std::string words = CommandLineOf(process->pid);
    if (!words.empty() && words.find("-contentproc") == std::string::npos)
      browsers_.front().pid = browsers_.front().own_pid = process->pid;
  }

  // In a PID namespace, its profile will have ids that can be translated only while their tasks
  // live.
  void Poll(TimeNs /*now*/, bool is_slow_poll) override {
    if (!is_slow_poll) return;
    const std::set<OsId>& pids = recording_->processes().running_pids();
    InnerIds& ids = recording_->runtime_files().inner_ids();
    bool has_namespace = false;
    for (ProfiledFirefox& firefox : browsers_) {
      if (!pids.contains(firefox.pid)) continue;
      if (const OsId own = ids.Learn(firefox.pid); own != firefox.pid) firefox.own_pid = own;
      has_namespace |= firefox.own_pid != firefox.pid;
    }
    if (!has_namespace) return;
    for (const OsId pid : pids) ids.Learn(pid);
  }

  void AddSlowData() override {
    if (setup_.request.runs_gecko_profiler && browsers_.empty()) {
      recording_->problems().Add(kNoFirefox, 1);
      setup_.tell(fmt::format("--gecko had no effect. {}", kNoFirefox.remedy));
    }
    for (const ProfiledFirefox& firefox : browsers_) Merge(firefox);
  }

  void Merge(const ProfiledFirefox& firefox) {
    ProblemList& problems = recording_->problems();
    const std::optional<std::string> path = firefox.FindProfile();
    if (!path) return problems.Add(kNoGeckoProfile, 1);
    try {
      const RecordRequest& request = setup_.request;
      const InnerIds& ids = recording_->runtime_files().inner_ids();
      gecko::Merge merge = gecko::MergeGeckoProfile(
          {"Firefox's profile", OpenSource(*path)},
          {.origin = recording_->origin(),
           .kept_from = request.kept_time ? recording_->end() - *request.kept_time : 0,
           .wants_slices = request.has_engine_events,
           .wants_stacks = request.runs_gecko_profiler,
           .outer_id = [&](OsId id) { return ids.OuterId(firefox.pid, id); }},
          recording_->trace());
      if (request.runs_gecko_profiler) recording_->session().NoteGeckoStacks(merge.mended);
      problems.AddAll(merge.problems);
      corrections_.insert(corrections_.end(), merge.corrections.begin(), merge.corrections.end());
    } catch (const Error& error) {
      problems.Add(kNoGeckoProfile, 1, error.what());
    }
  }

  void PrepareSave(TimeNs /*now*/, LateChanges& changes) override {
    changes.stacks.insert(changes.stacks.end(), corrections_.begin(), corrections_.end());
    corrections_.clear();
  }

  RuntimeSetup setup_;
  LiveRecording* recording_ = nullptr;
  std::vector<ProfiledFirefox> browsers_;
  std::vector<StackCorrection> corrections_;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartFirefox(const RuntimeSetup& setup) {
  return std::make_unique<FirefoxRun>(setup);
}

std::optional<Finding> DiagnoseFirefox() {
  const std::optional<std::string> path = FindAnyProgram({"firefox-esr", "firefox"});
  if (!path) return std::nullopt;
  if (const std::optional<Confinement> package = Confinement::Of(Launch::Of({*path}))) {
    return Finding{
        "Firefox", Finding::Verdict::kLimited,
        fmt::format("{} is {}. It names its JavaScript with --gecko, but not under a test "
                    "driver, and --heap cannot see its malloc.",
                    *path, package->Describe()),
        std::string(kUnconfinedBuild)};
  }
  std::error_code ignored;
  // IONPERF is in every build, whether or not it is heeded.
  const std::optional<bool> has_writer = FileHasText(
      std::filesystem::canonical(*path, ignored).parent_path() / "libxul.so", "PERF_SPEW_DIR");
  if (has_writer.value_or(false)) {
    return Finding{"Firefox", Finding::Verdict::kLimited,
                   *path + " writes a jitdump, but not from inside its sandbox.",
                   "Set MOZ_DISABLE_CONTENT_SANDBOX=1, or record with --gecko."};
  }
  return Finding{"Firefox", Finding::Verdict::kLimited,
                 fmt::format("{} {} no jitdump, so its JavaScript frames have no names.", *path,
                             has_writer ? "writes" : "probably writes"),
                 "Record with --gecko."};
}

}  // namespace tracelode::record
