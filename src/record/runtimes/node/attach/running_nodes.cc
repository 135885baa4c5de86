#include "formats/perf/perf_problems.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/memory_access.h"
#include "record/runtimes/node/attach/v8_frames.h"
#include "record/runtimes/node/node.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnknownV8 = {
    "v8_flag_missing",
    "Samples with unnamed JavaScript frames, because their Node's V8 has an unknown layout",
    "Let 'tracelode record' start the program, or start Node with --perf-prof "
    "--interpreted-frames-native-stack."};

constexpr ProblemKind kUnconfirmedFrames = {
    "unnamed_frames", "Samples with a frame that a running Node's memory did not name",
    "That is Wasm, or code that was gone before it could be read. To name those too, let "
    "'tracelode record' start the program."};

class RunningNodes : public Source {
 public:
  RunningNodes(LiveRecording& recording, const Tell& tell)
      : recording_(recording), access_(recording, tell) {}

 private:
  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override {
    constexpr uint64_t kSmallestV8 = uint64_t{8} << 20;
    if (mapping.end - mapping.begin < kSmallestV8 || !mapping.binary->elf) return;
    if (process->has_ended || process->has_jitdump || watched_.contains(process->index)) return;
    const auto [entry, is_new] = builds_.try_emplace(mapping.binary);
    V8Build& build = entry->second;
    if (is_new) build = ReadV8Build(*mapping.binary->elf);
    if (!build.has_v8) return;

    std::shared_ptr<V8FrameNamer>& namer = watched_[process->index];
    perf::Session& session = recording_.session();
    if (!build.layout) return session.ExplainUnnamedCode(process->index, kUnknownV8);
    if (!access_.Check(process, mapping.begin)) return;
    session.ExplainUnnamedCode(process->index, kUnconfirmedFrames);
    process->frame_namer = namer =
        std::make_shared<V8FrameNamer>(*build.layout, std::make_unique<LiveMemory>(process->pid),
                                       recording_.trace(), [this] { return recording_.Now(); });
  }

  void OnRuntimeMapping(TimeNs /*time*/, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& /*mapping*/) override {
    // Under --jitless, a jitdump has no functions.
    if (!process->has_jitdump || !process->generates_code || !watched_.contains(process->index))
      return;
    recording_.session().ExplainUnnamedCode(process->index, perf::kCodeUnnamed);
    const std::shared_ptr<V8FrameNamer>& namer = watched_[process->index];
    if (namer && !MentionsText(process->pid, "--interpreted-frames-native-stack"))
      return namer->NameOnlyBytecode();
    process->frame_namer = nullptr;
    watched_.erase(process->index);
  }

  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override {
    watched_.erase(process->index);
  }

  // Short-lived closures and code must be read before the collector takes them.
  TimeNs TimeToNextVisit(TimeNs now) override {
    constexpr TimeNs kHurriedInterval = kMillisecond;
    const bool has_missed = std::any_of(watched_.begin(), watched_.end(), [&](const auto& entry) {
      return entry.second && entry.second->latest_miss() > now - kSecond;
    });
    return has_missed ? kHurriedInterval : kSecond;
  }

  void Poll(TimeNs /*now*/, bool /*is_slow_poll*/) override { access_.TellOfRefusal(); }

  LiveRecording& recording_;
  MemoryAccess access_;
  std::map<const perf::Binary*, V8Build> builds_;
  std::map<ProcessIndex, std::shared_ptr<V8FrameNamer>> watched_;  // Null if it cannot be named.
};

}  // namespace

std::unique_ptr<Source> WatchRunningNodes(LiveRecording& recording, const Tell& tell) {
  return std::make_unique<RunningNodes>(recording, tell);
}

}  // namespace tracelode::record
