#include "formats/perf/perf_problems.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/node/attach/v8_frames.h"
#include "record/runtimes/node/node.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnreadableNode = {
    "node_memory_unreadable",
    "Samples with unnamed JavaScript frames, because their Node's memory may not be read",
    "'tracelode doctor' says which rule forbids it. Record with sudo, or let 'tracelode record' "
    "start the program."};

constexpr ProblemKind kUnknownV8 = {
    "node_version_unknown",
    "Samples with unnamed JavaScript frames, because their Node's V8 has an unknown layout",
    "Let 'tracelode record' start the program, or start Node with --perf-prof "
    "--interpreted-frames-native-stack."};

constexpr ProblemKind kUnconfirmedFrames = {
    "unnamed_frames", "Samples with a frame that a running Node's memory did not name",
    "That is Wasm, or code that was gone before it could be read. To name those too, let "
    "'tracelode record' start the program."};

class LiveMemory : public ProcessMemory {
 public:
  explicit LiveMemory(OsId pid) : pid_(pid) {}

  Bytes Read(uint64_t address, std::span<uint8_t> buffer) override {
    return ReadProcessMemory(pid_, address, buffer);
  }
  std::vector<uint64_t> ReadWords(std::span<const uint64_t> addresses) override {
    return ReadProcessWords(pid_, addresses);
  }

 private:
  OsId pid_;
};

class RunningNodes : public Source {
 public:
  RunningNodes(LiveRecording& recording, const Tell& tell) : recording_(recording), tell_(tell) {}

 private:
  struct Build {
    bool has_v8 = false;
    std::optional<V8Layout> layout;
  };

  struct Watched {
    std::shared_ptr<perf::ProcessState> process;
    std::shared_ptr<V8FrameNamer> namer;
  };

  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override {
    constexpr uint64_t kSmallestV8 = uint64_t{8} << 20;
    if (mapping.end - mapping.begin < kSmallestV8 || !mapping.binary->elf) return;
    if (process->has_ended || process->has_jitdump || watched_.contains(process->index)) return;
    const auto [entry, is_new] = builds_.try_emplace(mapping.binary);
    Build& build = entry->second;
    if (is_new && ExportsV8Layout(*mapping.binary->elf))
      build = {.has_v8 = true, .layout = ReadV8Layout(*mapping.binary->elf)};
    if (!build.has_v8) return;

    Watched& watched = watched_[process->index] = {process};
    perf::Session& session = recording_.session();
    if (!build.layout) return session.ExplainUnnamedCode(process->index, kUnknownV8);
    std::array<uint8_t, 1> byte = {};
    if (ReadProcessMemory(process->pid, mapping.begin, byte).empty() && errno != ESRCH &&
        errno != EFAULT)
      return Refuse(*process);
    session.ExplainUnnamedCode(process->index, kUnconfirmedFrames);
    process->frame_namer = watched.namer =
        std::make_shared<V8FrameNamer>(*build.layout, std::make_unique<LiveMemory>(process->pid),
                                       recording_.trace(), [this] { return recording_.Now(); });
  }

  void OnRuntimeMapping(TimeNs /*time*/, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& /*mapping*/) override {
    if (!process->has_jitdump || !watched_.contains(process->index)) return;
    recording_.session().ExplainUnnamedCode(process->index, perf::kCodeUnnamed);
    OnProcessEnd(process);
  }

  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override {
    process->frame_namer = nullptr;
    watched_.erase(process->index);
  }

  // Short-lived closures and code must be read before the collector takes them.
  TimeNs TimeToNextVisit(TimeNs now) override {
    constexpr TimeNs kHurriedInterval = 2 * kMillisecond;
    const bool has_missed = std::any_of(watched_.begin(), watched_.end(), [&](const auto& entry) {
      return entry.second.namer && entry.second.namer->latest_miss() > now - kSecond;
    });
    return has_missed ? kHurriedInterval : kSecond;
  }

  void Poll(TimeNs /*now*/, bool /*is_slow_poll*/) override {
    // By now, a Node that writes a jitdump has left the list.
    const auto refused = std::find_if(refused_.begin(), refused_.end(), [&](const auto& process) {
      return watched_.contains(process->index) && process->has_run_generated_code;
    });
    if (refused == refused_.end() || std::exchange(has_told_, true)) return;
    const MemoryRule rule =
        RuleAgainstReadingMemory(KernelSetting("yama/ptrace_scope").value_or(0));
    tell_(fmt::format("the JavaScript of process {} will have no names, because {}. {}",
                      (*refused)->pid, rule.obstacle, rule.remedy));
  }

  void Refuse(const perf::ProcessState& process) {
    recording_.session().ExplainUnnamedCode(process.index, kUnreadableNode);
    if (!has_told_) refused_.push_back(watched_[process.index].process);
  }

  LiveRecording& recording_;
  const Tell& tell_;
  std::map<const perf::Binary*, Build> builds_;
  std::map<ProcessIndex, Watched> watched_;
  std::vector<std::shared_ptr<perf::ProcessState>> refused_;
  bool has_told_ = false;
};

}  // namespace

std::unique_ptr<Source> WatchRunningNodes(LiveRecording& recording, const Tell& tell) {
  return std::make_unique<RunningNodes>(recording, tell);
}

}  // namespace tracelode::record
