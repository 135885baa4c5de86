#include <algorithm>
#include <chrono>
#include <csignal>

#include "base/text/units.h"
#include "formats/gecko/gecko_merge.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/firefox/firefox.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoGeckoProfile = {
    "gecko_profile_missing", "Profiles that Firefox's own profiler should have saved, and did not",
    "The trace lacks the page's marks and the engine's events. Firefox saves them when it quits or "
    "the recording is stopped, but not when it crashes or is killed."};

// Returns whether Firefox's profiler runs for us.
bool PrepareFirefox(const RecordRequest& request, Launch& launch) {
  GiveFirefoxProfile(request, launch);
  const bool gives_slices =
      request.has_engine_events && !launch.environment.contains("MOZ_PROFILER_STARTUP");
  const bool runs_profiler = gives_slices || request.runs_gecko_profiler;
  if (runs_profiler) {
    launch.SetVariable("MOZ_PROFILER_STARTUP", "1");
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FILTERS", "GeckoMain,DOM Worker", ',');
    launch.SetVariable("MOZ_PROFILER_SHUTDOWN", launch.folder + "/gecko.json");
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

// The profile that a Firefox with this launch has saved, or is saving.
std::optional<std::string> FindGeckoProfile(const Launch& launch, OsId pid) {
  for (const std::string& path :
       {fmt::format("{}/profile_0_{}.json", launch.environment.at("MOZ_UPLOAD_DIR"), pid),
        launch.environment.at("MOZ_PROFILER_SHUTDOWN")}) {
    if (IsRegularFile(path)) return path;
  }
  return std::nullopt;
}

// Returns a function that tells, when called now and then, whether that profile is complete.
std::function<bool()> GeckoProfileWatch(const Launch& launch, OsId pid) {
  using Clock = std::chrono::steady_clock;
  return [&launch, pid, size = uint64_t{0}, changed = Clock::now()]() mutable {
    const SharedSource file = TryOpenFile(FindGeckoProfile(launch, pid).value_or(""));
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

// Returns false unless the process is Firefox's parent, and ready for the request.
bool AskForGeckoProfile(OsId pid) {
  if (CommandLineOf(pid).find("-contentproc") != std::string::npos ||
      ReadProcFile(pid, "maps").find("/libxul.so") == std::string::npos) {
    return false;
  }
  // Until it has its handler, the signal would end it.
  const uint64_t handled = ParseHex(StatusField(pid, pid, "SigCgt")).value_or(0);
  return (handled >> (SIGUSR2 - 1) & 1) != 0 && kill(static_cast<pid_t>(pid), SIGUSR2) == 0;
}

class FirefoxRun : public RuntimeRun, private Source {
 public:
  explicit FirefoxRun(const RuntimeSetup& setup)
      : setup_(setup), runs_profiler_(PrepareFirefox(setup.request, setup.launch)) {
    if (!runs_profiler_ && setup.request.has_engine_events)
      set_advice(
          "MOZ_PROFILER_STARTUP is set, so Firefox's profiler is left to you, and the trace gets "
          "none of its events");
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording_ = &recording;
    if (!runs_profiler_) return {};
    return {this};
  }

  void BeforeEnd(LiveRecording& recording, const Ending& /*ending*/) override {
    if (!runs_profiler_) return;
    const std::set<OsId>& pids = recording.processes().running_pids();
    const auto parent = std::find_if(pids.begin(), pids.end(), AskForGeckoProfile);
    if (parent == pids.end()) return;
    parent_pid_ = *parent;
    setup_.tell("waiting for Firefox to save its profile");
    const std::function<bool()> is_saved = GeckoProfileWatch(setup_.launch, parent_pid_);
    recording.Await(120 * kSecond, [&] { return !pids.contains(parent_pid_) || is_saved(); });
  }

 private:
  void AddSlowData() override {
    ProblemList& problems = recording_->problems();
    const std::optional<std::string> path = FindGeckoProfile(setup_.launch, parent_pid_);
    if (!path) return problems.Add(kNoGeckoProfile, 1);
    try {
      const RecordRequest& request = setup_.request;
      gecko::Merge merge = gecko::MergeGeckoProfile(
          {"Firefox's profile", OpenSource(*path)},
          {.origin = recording_->origin(),
           .kept_from = request.kept_time ? recording_->end() - *request.kept_time : 0,
           .wants_slices = request.has_engine_events,
           .wants_stacks = request.runs_gecko_profiler},
          recording_->trace());
      if (request.runs_gecko_profiler) recording_->session().NoteGeckoStacks(merge.mended);
      problems.AddAll(merge.problems);
      corrections_ = std::move(merge.corrections);
    } catch (const Error& error) {
      problems.Add(kNoGeckoProfile, 1, error.what());
    }
  }

  void PrepareSave(TimeNs /*now*/, LateChanges& changes) override {
    changes.stacks.insert(changes.stacks.end(), corrections_.begin(), corrections_.end());
    corrections_.clear();
  }

  RuntimeSetup setup_;
  bool runs_profiler_;
  LiveRecording* recording_ = nullptr;
  OsId parent_pid_ = kUnknownOsId;
  std::vector<StackCorrection> corrections_;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartFirefox(const RuntimeSetup& setup) {
  return std::make_unique<FirefoxRun>(setup);
}

}  // namespace tracelode::record
