#include "record/runtimes/bun/bun.h"

#include "record/linux/launch/scratch_folder.h"
#include "record/linux/launch/trial_run.h"
#include "record/linux/loop/live_recording.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kBunWithoutDump = {
    "runtime_without_names", "Samples with unnamed frames, because this Bun cannot write a jitdump",
    "Upgrade it: 'bun upgrade'."};

// Each sets an option of JavaScriptCore.
constexpr const char* kDumpVariable = "BUN_JSC_useJITDump";
constexpr const char* kDumpFolderVariable = "BUN_JSC_jitDumpDirectory";
constexpr const char* kInterpreterVariable = "BUN_JSC_useLLInt";

// Bun refuses to start with an option that it does not know, and 1.3.11 knows this one and crashes.
// So only a trial can tell.
bool WritesJitdump(const std::string& program, const std::string& folder,
                   const std::optional<Account>& user) {
  return TrialRun(
             {.program = program,
              .words = {"bun", "--config=/dev/null", "--eval", "for (let i = 0; i < 1e4; i++);"},
              .environment = {{kDumpVariable, "1"},
                              {kDumpFolderVariable, folder},
                              {"BUN_ENABLE_CRASH_REPORTING", "0"}}},
             user)
      .has_value();
}

class BunRun : public RuntimeRun, private Source {
 public:
  explicit BunRun(const RuntimeSetup& setup) : user_(setup.user), tell_(setup.tell) {}

  std::vector<std::string_view> Telltales() const override { return {"bun"}; }

  void Adopt(const Runtime& runtime, Launch& launch, OsId pid) override {
    if (&runtime != &kBunRuntime) return;
    std::map<std::string, std::string>& variables = launch.environment;
    const auto folder = variables.find(kDumpFolderVariable);
    const bool are_ours = folder != variables.end() && folder->second == launch.folder;
    if (variables.contains(kDumpVariable) && !are_ours) return;
    if (!CanDump(launch)) {
      if (const auto process = pid != kUnknownOsId ? session_->tasks().FindProcess(pid) : nullptr)
        session_->ExplainUnnamedCode(process->index, kBunWithoutDump);
      // Another Bun may have passed them on.
      for (const char* name : {kDumpVariable, kDumpFolderVariable, kInterpreterVariable}) {
        if (are_ours) variables.erase(name);
      }
      return;
    }
    launch.SetVariable(kDumpVariable, "1");
    launch.SetVariable(kDumpFolderVariable, launch.folder);
    // An interpreted function has no code of its own, and so no name.
    launch.SetVariable(kInterpreterVariable, "0");
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    session_ = &recording.session();
    return {this};
  }

 private:
  bool CanDump(const Launch& launch) {
    std::error_code ignored;
    const std::string path = std::filesystem::canonical(launch.program, ignored);
    const auto [known, is_new] = can_dump_.try_emplace(path);
    if (!is_new) return known->second;
    known->second = WritesJitdump(path, launch.folder, user_);
    if (!known->second) {
      tell_(fmt::format("{} cannot write a jitdump, so its JavaScript will have no names. {}", path,
                        kBunWithoutDump.remedy));
    }
    return known->second;
  }

  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override {
    const auto known = can_dump_.find(mapping.binary->path);
    if (known != can_dump_.end() && !known->second)
      session_->ExplainUnnamedCode(process->index, kBunWithoutDump);
  }

  const std::optional<Account>& user_;
  const Tell& tell_;
  perf::Session* session_ = nullptr;
  std::map<std::string, bool> can_dump_;  // By program.
};

std::optional<Finding> DiagnoseBun() {
  const std::optional<std::string> path = FindAnyProgram({"bun"});
  if (!path) return std::nullopt;
  const std::optional<Account> user = Account::OfSudoUser();
  const ScratchFolder folder(user);
  folder.HandOver();
  if (WritesJitdump(*path, folder.path(), user)) {
    return Finding{"Bun", Finding::Verdict::kYes,
                   *path +
                       " names its JavaScript, without scripts or lines, when it is part of a "
                       "recorded command."};
  }
  return Finding{"Bun", Finding::Verdict::kLimited,
                 *path + " cannot write a jitdump, so its JavaScript frames have no names.",
                 std::string(kBunWithoutDump.remedy)};
}

bool IsBun(std::string_view name, const std::filesystem::path& /*program*/) {
  return name == "bun" || name == "bunx";
}

}  // namespace

const Runtime kBunRuntime = {.name = "bun",
                             .joins_scripts = true,
                             .is_program = IsBun,
                             .start = StartRun<BunRun>,
                             .diagnose = DiagnoseBun};

}  // namespace tracelode::record
