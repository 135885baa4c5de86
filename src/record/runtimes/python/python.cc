#include "record/runtimes/python/python.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/jitdump/text_logs.h"
#include "record/linux/launch/trial_run.h"
#include "record/linux/loop/live_recording.h"

namespace tracelode::record {
namespace {

constexpr std::string_view kSiteScript =
#include "sitecustomize.py.inc"
    ;

constexpr ProblemKind kPythonTooOld = {"runtime_without_names",
                                       "Python processes whose functions have no names",
                                       "That takes CPython 3.12.3 or later."};

constexpr ProblemKind kPythonRecursesDeeply = {
    "python_names_stopped",
    "Python processes whose functions lost their names when they raised the recursion limit",
    "With names, Python allows only about 5,000 nested calls. If the program needs fewer, set "
    "PYTHONPERFSUPPORT=1."};

bool IsPython(std::string_view name, const std::filesystem::path& /*program*/) {
  return TakePrefix(name, "python") && name.find_first_not_of("0123456789.t") == name.npos;
}

void ClaimPythonFiles(const ProcessLaunch& process, TemporaryFiles& files) {
  const bool was_asked = !process.Variable("PYTHONPERFSUPPORT").empty() ||
                         process.command_line.find(" -X perf") != std::string_view::npos ||
                         process.command_line.find(" -Xperf") != std::string_view::npos;
  if (!was_asked) files.perf_map_telltales.emplace_back(" py::");
}

class PythonRun : public RuntimeRun, private Source {
 public:
  explicit PythonRun(const RuntimeSetup& setup) : is_command_(setup.is_command) {
    Launch& launch = setup.launch;
    const Launch::Quiet quiet(launch, /*is_quiet=*/!setup.is_command);
    folder_ = launch.AddFolder("python");
    launch.MergeVariable("PYTHONPATH", folder_, ':');
    launch.AddFile("python/sitecustomize.py", kSiteScript);
    if (SharedSource notes = TryOpenGrowingFile(launch.AddFile("python/unnamed.txt", "")))
      notes_.emplace(std::move(notes));
  }

  std::vector<std::string_view> Telltales() const override { return {"python"}; }

  // Scripts often set a path of their own.
  void Adopt(const Runtime& runtime, Launch& launch, OsId /*pid*/) override {
    if (&runtime != &kPythonRuntime ||
        launch.environment["PYTHONPATH"].find(folder_) != std::string::npos)
      return;
    const Launch::Quiet quiet(launch, /*is_quiet=*/true);
    launch.MergeVariable("PYTHONPATH", folder_, ':');
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording_ = &recording;
    recording.runtime_files().AddClaim(ClaimPythonFiles);
    return {this};
  }

 private:
  // Helper scripts are not worth a problem: an old Python's, and those that end at once.
  void ReportProblems(ProblemList& problems) override {
    constexpr TimeNs kShortestLife = 250 * kMillisecond;
    if (!notes_) return;
    notes_->ForEachNewLine([&](std::string_view line) {
      const bool is_version = TakeUntil(line, ' ') == "version";
      if (is_version && !is_command_) return;
      const auto pid = static_cast<OsId>(ParseDecimal(line).value_or(0));
      if (const auto process = recording_->session().tasks().FindProcess(pid))
        unnamed_.emplace_back(process->index, is_version ? &kPythonTooOld : &kPythonRecursesDeeply);
    });
    const Trace& trace = recording_->trace();
    for (const auto& [process, cause] : unnamed_) {
      const TimeRange life = trace.processes[process].lifetime.Intersect({0, recording_->Now()});
      if (is_command_ || life.end - life.begin >= kShortestLife)
        problems.Add(*cause, 1, trace.ProcessLabel(process));
    }
  }

  bool is_command_;
  std::string folder_;
  LiveRecording* recording_ = nullptr;
  std::optional<jitdump::LineFollower> notes_;  // Lines of "CAUSE PID".
  std::vector<std::pair<ProcessIndex, const ProblemKind*>> unnamed_;
};

std::optional<Finding> DiagnosePython() {
  const std::optional<std::string> path = FindAnyProgram({"python3", "python"});
  if (!path) return std::nullopt;
  const std::string check = "import sys; sys.exit(sys.version_info < (3, 12, 3))";
  if (TrialRun(Launch::Of({*path, "-S", "-c", check}), Account::OfSudoUser())) {
    return Finding{
        "Python", Finding::Verdict::kYes,
        *path + " names its functions, without lines, when it is part of a recorded command."};
  }
  return Finding{"Python", Finding::Verdict::kLimited,
                 *path + " gives only the interpreter's native frames.",
                 "Use CPython 3.12.3 or later."};
}

}  // namespace

const Runtime kPythonRuntime = {.name = "python",
                                .joins_scripts = true,
                                .is_program = IsPython,
                                .start = StartRun<PythonRun>,
                                .diagnose = DiagnosePython};

}  // namespace tracelode::record
