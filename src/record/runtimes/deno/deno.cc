#include "record/runtimes/deno/deno.h"

#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

constexpr const char* kDenoFlagsVariable = "DENO_V8_FLAGS";
// The same as Node gets.
constexpr std::string_view kDenoFlags =
    "--perf-prof,--perf-basic-prof,--interpreted-frames-native-stack";

// V8 writes the same files as in Node, and they are ours unless the user has asked for them too.
void ClaimDenoFiles(const ProcessLaunch& process, TemporaryFiles& files) {
  std::string asked = process.Variable(kDenoFlagsVariable);
  const size_t ours = asked.find(kDenoFlags);
  if (process.name != "deno" || ours == std::string::npos) return;
  asked.erase(ours, kDenoFlags.size());
  const size_t own_flags = process.command_line.find(" --v8-flags=");
  if (own_flags != std::string_view::npos) asked += process.command_line.substr(own_flags);
  files = TemporaryFiles::OfV8Unless(asked);
}

class DenoRun : public RuntimeRun {
 public:
  explicit DenoRun(const RuntimeSetup& setup) {
    const Launch::Quiet quiet(setup.launch, /*is_quiet=*/!setup.is_command);
    setup.launch.MergeVariable(kDenoFlagsVariable, std::string(kDenoFlags), ',');
  }

  bool needs_call_probe() const override { return true; }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording.runtime_files().AddClaim(ClaimDenoFiles);
    return {};
  }
};

std::optional<Finding> DiagnoseDeno() {
  const std::optional<std::string> path = FindAnyProgram({"deno"});
  if (!path) return std::nullopt;
  return Finding{"Deno", Finding::Verdict::kYes,
                 *path + " names its JavaScript and Wasm when it is part of a recorded command."};
}

}  // namespace

const Runtime kDenoRuntime = {
    .name = "deno",
    .joins_scripts = true,
    .is_program = [](std::string_view name,
                     const std::filesystem::path&) { return name == "deno"; },
    .start = StartRun<DenoRun>,
    .diagnose = DiagnoseDeno};

}  // namespace tracelode::record
