#include "record/recorder.h"

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "analysis/select/selected_frames.h"
#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "formats/tlode/tlode_writer.h"
#include "record/earlier_trace.h"
#include "record/runtimes/chromium/chromium_etw.h"
#include "record/runtimes/runtime.h"
#include "record/trace_tail.h"
#include "record/windows/etw/missing_sources.h"
#include "record/windows/etw/runtime_files.h"
#include "record/windows/etw/sessions.h"
#include "record/windows/runtime_run_windows.h"
#include "record/windows/task/foreign_tasks.h"
#include "record/windows/task/task_windows.h"
#include "record/windows/win32/child_windows.h"
#include "record/windows/win32/etw_calls_windows.h"
#include "record/windows/win32/machine_windows.h"
#include "record/windows/win32/scratch_windows.h"
#include "symbols/sources/recorded_sources.h"
#include "symbols/symbolizer.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kEndedEarly = {
    "session_ended_early", "Recordings that ETW or the scheduled task ended early",
    "The trace is complete up to that point, except for the names of code from the last moments. "
    "Raise --max-size, lower --rate, leave out waits with --no-waits, or use --keep-last."};

constexpr ProblemKind kNoChromiumTrace = {
    "chromium_trace_missing",
    "Browsers that did not write the Perfetto trace that they were asked for",
    "Wasm frames have no names, and --heap has only Windows' heaps. The browser must know "
    "--trace-perfetto-config-file."};

// While it lives, Ctrl-C and the closing of the console only ask for the end.
class ConsoleStop {
 public:
  ConsoleStop() {
    has_come = false;
    SetConsoleCtrlHandler(OnEvent, TRUE);
  }
  ConsoleStop(const ConsoleStop&) = delete;
  ConsoleStop& operator=(const ConsoleStop&) = delete;
  ~ConsoleStop() { SetConsoleCtrlHandler(OnEvent, FALSE); }

  static inline std::atomic<bool> has_come = false;

 private:
  static BOOL WINAPI OnEvent(DWORD event) {
    has_come = true;
    // After any other, Windows ends the process as soon as this returns, or in 5 s.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
  }
};

// So that nothing is recorded in vain. The file goes again, or a killed recorder would leave it.
void RequireWritable(const std::string& path) {
  RequireOnlyTracesAt(path);
  const FileOutput trial(path);
}

class WindowsRun {
 public:
  WindowsRun(const RecordRequest& request, const Tell& tell) : request_(request), tell_(tell) {
    if (!request.command.empty()) PrepareCommand();
    options_ = EtwOptions::Of(request, launch_.program);
    if (request.pid) {
      watched_ = OwnedHandle(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(*request.pid)));
      // One that we may not open can still be recorded.
      if (!watched_.valid() && GetLastError() != ERROR_ACCESS_DENIED) {
        throw Error(fmt::format("there is no process {}", *request.pid));
      }
    }
  }

  RecordResult Run(Progress& progress) {
    RequireWritable(request_.output);
    std::optional<ConsoleStop> console(std::in_place);
    std::unique_ptr<EtwControl> control = Start();
    scratch_.RemoveAbandoned();
    if (!request_.command.empty()) child_.emplace(launch_, request_.command_log);
    TellOfStart();
    for (; !IsOver() && !HasTargetEnded() && control->IsRunning(); Sleep(20)) {
      for (const auto& run : runtime_runs_) run->Advance();
    }

    // The sessions go first, since only living processes can list their code.
    stop_timestamp_ = ReadPerformanceCounter();
    const bool is_over = IsOver();
    const CommandEnd command_end = EndOfCommand();
    for (const auto& run : runtime_runs_) run->ReadAtEnd(/*is_command_running=*/!HasTargetEnded());
    if (!HasTargetEnded())
      tell_("stopped; running programs now list their generated code, which can take 10 s");
    const EtwOutcome outcome = control->Stop();
    if (child_ && (is_over || request_.leaves_no_process)) EndCommand();
    RecordResult result = {.additions = launch_.additions,
                           .was_interrupted = ConsoleStop::has_come};
    console.reset();
    for (const std::string& note : outcome.notes) tell_(note);
    if (!outcome.early_end.empty()) tell_(outcome.early_end + "; what came before is kept");

    Trace trace = Read(outcome, result, progress);
    control.reset();
    trace.recording.command_end = command_end;
    Write(trace, result, progress);
    if (child_) result.status = AwaitCommand();
    return result;
  }

 private:
  void PrepareCommand() {
    launch_ = Launch::Of(request_.command);
    launch_.folder = scratch_.path();
    launch_.ends_with_recorder = request_.leaves_no_process;
    for (const auto& [name, value] : request_.environment) launch_.ReplaceVariable(name, value);
    runtime_ = &RuntimeOf(request_, launch_);
    for (const Runtime* runtime : RuntimesUnder(*runtime_)) {
      std::unique_ptr<RuntimeRun> run =
          runtime->start({request_, launch_, runtime_files_, runtime == runtime_});
      if (run) runtime_runs_.push_back(std::move(run));
    }
  }

  std::unique_ptr<EtwControl> Start() {
    if (request_.foreign_tasks) {
      if (options_.rate != kUsualRate || !options_.has_waits || options_.records_vm ||
          options_.records_io || options_.records_faults || options_.records_heap ||
          options_.max_megabytes != 0 || !options_.url_filters.empty() ||
          !options_.providers.empty()) {
        throw UsageError(
            "with --start-task, the task decides what is recorded; leave out the flags for that");
      }
      return std::make_unique<ForeignRecording>(*request_.foreign_tasks, RunScheduledTask,
                                                ForeignRecording::Patience());
    }
    if (IsElevated()) return std::make_unique<EtwSessions>(*api_, options_, scratch_.path());
    if (IsTaskInstalled()) return StartThroughTask(options_);
    throw Error(
        "cannot record without an administrator's rights; run as administrator, or have one run "
        "'tracelode task install --account NAME' once");
  }

  void TellOfStart() {
    started_ = std::chrono::steady_clock::now();
    if (!launch_.additions.empty()) tell_(launch_.DescribeAdditions());
    if (!child_) tell_(DescribeEnd(request_));
  }

  bool IsOver() const {
    return ConsoleStop::has_come || (request_.is_finished && request_.is_finished()) ||
           (request_.duration && std::chrono::steady_clock::now() - started_ >=
                                     std::chrono::nanoseconds(*request_.duration));
  }

  bool HasTargetEnded() const {
    if (child_) return child_->HasEnded();
    return watched_.valid() && WaitForSingleObject(watched_.get(), 0) == WAIT_OBJECT_0;
  }

  CommandEnd EndOfCommand() {
    if (!child_) return {};
    if (!child_->HasEnded() || ConsoleStop::has_come) return {CommandEnd::Kind::kStopped};
    return {CommandEnd::Kind::kExited, static_cast<uint32_t>(child_->status())};
  }

  void EndCommand() {
    was_ended_ = !child_->HasEnded();
    // It may have got Ctrl-C too, and Chromium writes its trace twice a second.
    const bool needs_time = ConsoleStop::has_come || AsksForChromiumTrace(launch_);
    child_->EndAll(std::chrono::milliseconds(needs_time ? 1500 : 0));
  }

  // After an early end of the recording, it runs on.
  int AwaitCommand() {
    while (!child_->HasEnded() && !IsOver()) Sleep(20);
    if (!child_->HasEnded()) EndCommand();
    // To be ended along with the recording is no failure.
    const bool got_ctrl_c =
        ConsoleStop::has_come && static_cast<DWORD>(child_->status()) == STATUS_CONTROL_C_EXIT;
    if (!child_->AwaitAll(std::chrono::milliseconds(runtime_->is_browser ? 3000 : 250))) {
      tell_("the command has left processes running, which the recording does not wait for");
    }
    return was_ended_ || got_ctrl_c ? 0 : child_->status();
  }

  Trace Read(const EtwOutcome& outcome, RecordResult& result, Progress& progress) {
    if (outcome.files.empty()) throw Error("ETW wrote no file, so nothing was recorded");
    std::vector<std::string> files = outcome.files;
    const std::optional<std::string> chromium_trace =
        child_ ? FindChromiumTrace(launch_) : std::nullopt;
    if (chromium_trace) files.push_back(*chromium_trace);
    if (request_.keeps_etl) files = KeepFiles(files);
    result.is_system_wide = request_.keeps_etl;

    Trace trace;
    try {
      etl::Supplements supplements = runtime_files_.MakeSupplements();
      supplements.stop_timestamp = stop_timestamp_;
      trace = ReadOwnEtl(files, DrivePaths(), std::move(supplements), progress);
      runtime_files_.Import(trace);
    } catch (const std::exception&) {
      if (!request_.keeps_etl) KeepFiles(files);
      throw;
    }
    if (!outcome.early_end.empty()) trace.problems.Add(kEndedEarly, 1, outcome.early_end);
    if (child_ && !chromium_trace && AsksForChromiumTrace(launch_))
      trace.problems.Add(kNoChromiumTrace, 1);
    for (const auto& run : runtime_runs_) run->ReportProblems(trace.problems);
    result.is_system_wide |= !KeepOnlyTarget(trace);
    if (!request_.foreign_tasks) ReportMissingSources(options_, *runtime_, trace);
    if (request_.kept_time) trace = KeepFrom(trace, trace.recording.duration - *request_.kept_time);
    return trace;
  }

  // Returns whether it has narrowed the trace.
  bool KeepOnlyTarget(Trace& trace) const {
    if (request_.is_system_wide) return false;
    const OsId pid = child_ ? child_->pid() : request_.pid.value_or(kUnknownOsId);
    std::optional<Trace> family = FamilyIn(trace, pid, /*was_launched=*/child_.has_value());
    if (!family) {
      tell_(fmt::format("ETW did not see process {}, so the trace keeps all processes", pid));
      return false;
    }
    trace = std::move(*family);
    return true;
  }

  // Puts them beside the output, as trace.kernel.etl and so on. Returns their new paths.
  std::vector<std::string> KeepFiles(const std::vector<std::string>& files) const {
    std::vector<std::string> kept;
    for (const std::string& path : files) {
      const std::string name =
          AsciiLower(path).ends_with(".etl") ? std::string(BaseName(path)) : "chromium.pftrace";
      kept.push_back(PathText(AsPath(request_.output).replace_extension(AsPath(name))));
      const std::wstring from = ToWide(path);
      const std::wstring to = ToWide(kept.back());
      // A task's files are not ours to move.
      const bool is_moved = path.starts_with(scratch_.path()) &&
                            MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING);
      if (!is_moved && !CopyFileW(from.c_str(), to.c_str(), FALSE))
        ThrowWindowsError("write " + kept.back());
    }
    tell_(fmt::format("kept {}; for WPA, join the .etl files here with 'xperf -merge'",
                      fmt::join(kept, ", ")));
    return kept;
  }

  void Write(Trace& trace, RecordResult& result, Progress& progress) const {
    if (request_.symbols) {
      Symbolize(trace, SelectedFrames(trace, Selection(trace, {}), StackOwners::kWholeTrace),
                *request_.symbols, progress);
    }
    NoteRecordedSources(trace, request_.symbols.value_or(SymbolPath()).named,
                        request_.keeps_scripts);
    FileOutput file(request_.output);
    tlode::WriteTlode(trace, file);
    SetEarlierTraceAside(request_.output);
    file.Commit();
    std::error_code ignored;
    result.bytes = std::filesystem::file_size(AsPath(request_.output), ignored);
    result.samples = trace.samples.size();
    result.duration = trace.recording.duration;
    result.problems = trace.problems;
  }

  const RecordRequest& request_;
  const Tell& tell_;
  WindowsScratch scratch_;
  RuntimeFilesForEtw runtime_files_{scratch_.path(), request_.heap_interval};
  std::vector<std::unique_ptr<RuntimeRun>> runtime_runs_;
  std::unique_ptr<EtwApi> api_ = MakeWindowsEtw();
  Launch launch_;
  const Runtime* runtime_ = &kNoRuntime;
  EtwOptions options_;
  OwnedHandle watched_;
  std::optional<Child> child_;
  std::chrono::steady_clock::time_point started_;
  uint64_t stop_timestamp_ = 0;
  bool was_ended_ = false;
};

}  // namespace

RecordResult Record(const RecordRequest& request, const Tell& tell, Progress& progress) {
  return WindowsRun(request, tell).Run(progress);
}

}  // namespace tracelode::record
