#include "record/runtimes/java/java.h"

#include "base/io/byte_source.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/memory_access.h"
#include "record/runtimes/java/java_frames.h"

namespace tracelode::record {
namespace {

constexpr const char* kFramePointerFlag = "-XX:+PreserveFramePointer";

// OpenJ9 has no such option, and HotSpot before 8u60 would refuse it.
bool TakesHotSpotFlags(const std::string& program) {
  std::error_code ignored;
  const std::filesystem::path home =
      std::filesystem::canonical(program, ignored).parent_path().parent_path();
  for (const char* folder : {"lib", "lib/amd64", "jre/lib/amd64"}) {
    if (FileHasText(home / folder / "server/libjvm.so", "PreserveFramePointer").value_or(false))
      return true;
  }
  return false;
}

// The flags go on the command line, since the JVM prints a note for each variable that it reads.
class JavaRun : public RuntimeRun {
 public:
  explicit JavaRun(const RuntimeSetup& /*setup*/) {}

  std::vector<std::string_view> Telltales() const override { return {"java"}; }

  void Adopt(const Runtime& runtime, Launch& launch, OsId /*pid*/) override {
    if (&runtime != &kJavaRuntime) return;
    const auto [known, is_new] = takes_flags_.try_emplace(launch.program);
    if (is_new) known->second = TakesHotSpotFlags(launch.program);
    // Without the second, only safepoints say which method was inlined there.
    const std::vector<std::string> flags = {kFramePointerFlag, "-XX:+UnlockDiagnosticVMOptions",
                                            "-XX:+DebugNonSafepoints"};
    if (known->second && !launch.HasFlags(flags)) launch.AddFlags(flags);
  }

 private:
  std::map<std::string, bool> takes_flags_;  // By program.
};

class RunningJvms : public Source {
 public:
  RunningJvms(LiveRecording& recording, const Tell& tell)
      : recording_(recording), access_(recording, tell) {}

 private:
  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override {
    const perf::Binary& binary = *mapping.binary;
    if (!binary.path.ends_with("/libjvm.so") || !binary.elf || process->has_ended ||
        !access_.Check(process, mapping.begin))
      return;
    HotSpotTables::Variables variables =
        binary.elf->ExportsStartingWith(HotSpotTables::kVariablePrefix);
    for (auto& [name, address] : variables) address += mapping.base - binary.elf->base_address();
    process->frame_namer = std::make_shared<JavaFrameNamer>(
        std::move(variables), std::make_unique<LiveMemory>(process->pid), recording_.trace(),
        [this] { return recording_.Now(); });
  }

  void Poll(TimeNs /*now*/, bool /*is_slow_poll*/) override { access_.TellOfRefusal(); }

  LiveRecording& recording_;
  MemoryAccess access_;
};

std::unique_ptr<Source> WatchRunningJvms(LiveRecording& recording, const Tell& tell) {
  return std::make_unique<RunningJvms>(recording, tell);
}

std::optional<Finding> DiagnoseJava() {
  const std::optional<std::string> path = FindAnyProgram({"java"});
  if (!path) return std::nullopt;
  if (!TakesHotSpotFlags(*path)) {
    return Finding{"Java", Finding::Verdict::kLimited,
                   *path + " is no HotSpot that we know, or only leads to one.",
                   "Use OpenJDK 8 or later."};
  }
  return Finding{
      "Java", Finding::Verdict::kYes,
      fmt::format("{} names its methods. For whole stacks, 'record' must start it, or it "
                  "needs {}.",
                  *path, kFramePointerFlag)};
}

bool IsJava(std::string_view name, const std::filesystem::path& /*program*/) {
  return name == "java";
}

}  // namespace

const Runtime kJavaRuntime = {.name = "java",
                              .joins_scripts = true,
                              .is_program = IsJava,
                              .start = StartRun<JavaRun>,
                              .watch = WatchRunningJvms,
                              .diagnose = DiagnoseJava};

}  // namespace tracelode::record
