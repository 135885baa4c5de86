#include <fmt/format.h>

#include "base/error.h"
#include "base/text/terminal_text.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/run.h"
#include "cli/symbol_arguments.h"
#include "cli/task_arguments.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "record/recorder.h"
#include "record/runtimes/runtime.h"
#include "record/url_filters.h"
#include "record/windows/etw/printed_plan.h"

namespace tracelode::cli {
namespace {

constexpr const char* kRecordExamples = R"(  tracelode record --report -- node app.js
  tracelode record -o page.tlode -- chromium https://example.org
  tracelode record --gecko -- firefox https://example.org
  tracelode record --heap --view -- ./server
  tracelode record --heap-graph --report -- node server.js
  tracelode record --vm --no-cpu -- ./server
  tracelode record --pid 1234 --duration 10s
  sudo tracelode record --all --rate 4000
  tracelode record --keep-last 30s -- ./server
  tracelode record --print xperf --heap -- firefox.exe)";

std::vector<std::string> RuntimeNames() {
  std::vector<std::string> names;
  for (const record::Runtime* runtime : record::AllRuntimes()) names.emplace_back(runtime->name);
  return names;
}

// "node, chromium or none"
std::string ListRuntimes() {
  const std::vector<std::string> names = RuntimeNames();
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

const record::Runtime* ParseRuntime(const std::string& text) {
  for (const record::Runtime* runtime : record::AllRuntimes()) {
    if (runtime->name == text) return runtime;
  }
  throw UsageError(fmt::format("--runtime is {}, not '{}'", ListRuntimes(), text));
}

class RecordCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--pid", "N", "Record a running process and its children", &pid_},
        {"--all", "", "Record all processes; on Linux it needs root", &all_},
        {"-o,--output", "FILE", "The file to write (default: trace.tlode)", &output_},
        {"--rate", "HZ", "Samples a second, up to 10000 (default: 1000)", &rate_},
        {"--duration", "T", "Stop after this long, as in 10s, and end the command", &duration_},
        {"--max-size", "SIZE", "Stop recording at this file size, as in 500M", &max_size_},
        {"--keep-last", "T", "Keep only the last T of the recording, as in 30s", &keep_last_},
        {"--no-waits", "", "Leave out context switches", &no_waits_},
        {"--heap", "[=BYTES|all]", "Sample allocations every BYTES (128k), or record all", &heap_,
         "Options", std::to_string(record::kUsualHeapInterval)},
        {"--heap-graph", "", "Also take heap snapshots of Node and Chromium", &heap_graph_},
        {"--heap-graph-at", "GLOB", "Also take a snapshot at these marks; may repeat",
         &graph_marks_},
        {"--keep-strings", "", "Keep the snapshots' strings, which may be private", &keep_strings_},
        {"--vm", "", "Record mmap and the other virtual-memory calls", &vm_},
        {"--faults", "[=N]", "Record page faults; copy the stack at every Nth (default: 31)",
         &faults_, "Options", std::to_string(record::kUsualFaultPeriod)},
        {"--no-cpu", "", "Take no CPU samples, and leave out context switches", &no_cpu_},
        {"--user", "NAME", "Run the command as this user (default under sudo: you)", &user_},
        WithChoices({"--runtime", "R",
                     fmt::format("Treat the command as this runtime (default: detect):\n{}",
                                 fmt::join(Wrap(ListRuntimes(), 48), "\n")),
                     &runtime_},
                    RuntimeNames()),
        {"--no-engine-events", "", "Do not record layout, GC and other engine events",
         &no_engine_events_},
        {"--gecko", "", "Get JavaScript stacks from Firefox's own profiler", &gecko_},
        {"--keep-scripts", "", "Keep the text of sampled scripts in the trace", &keep_scripts_},
        {"--url-filter", "REGEX", "Record JIT names only for pages with a matching URL",
         &url_filters_},
        {"--report", "", "Show the hottest functions afterwards", &report_},
        {"--view", "", "Open the viewer afterwards", &view_},
        {"--io", "", "Also record disks, files, the network and interrupts", &io_, "Windows"},
        {"--provider", "P", "Also record NAME[:KEYWORDS[:LEVEL[:stack]]]", &providers_, "Windows"},
        {"--keep-etl", "", "Keep the .etl files too, for WPA", &keep_etl_, "Windows"},
        WithChoices({"--print", "xperf|wprp", "Only print the equivalent xperf or WPR setup",
                     &print_, "Windows"},
                    {"xperf", "wprp"}),
    };
    tasks_.AddOptionsTo(options);
    symbols_.AddOptionsTo(options);
    options.push_back(
        {"--no-symbols", "", "Save no native names; add them later", &no_symbols_, "Symbols"});
    return {"record", "Record a command, a process or the whole machine", kRecordExamples, options,
            &command_};
  }

  void Run(const Console& console) override {
    record::RecordRequest request = Request();
    if (print_)
      return console.out.Write(*print_ == "xperf" ? XperfCommands(request) : WprProfile(request));
    record::RecordResult result;
    {
      Progress progress(console.messages);
      if (!no_symbols_) request.symbols = symbols_.Path({}, progress);
      result = record::Record(
          request, [&](std::string_view text) { console.Tell(text); }, progress);
    }
    status_ = result.status;
    if (result.has_kept_earlier_trace)
      return console.Tell(fmt::format(
          "the command could not be run, so {} still holds the earlier recording", request.output));
    console.Tell(fmt::format("wrote {} ({}): {} in {}", request.output, FormatBytes(result.bytes),
                             FormatCountOf(result.samples, "sample"),
                             FormatDuration(result.duration)));
    if (result.is_system_wide) {
      console.Tell(
          "a trace of all processes is private: it has command lines, paths and URLs. To share "
          "one, use 'tracelode export --format tlode --scrub --process NAME'");
    }
    if (report_) Report(request.output, console);
    if (view_) RunNext({"view", "--no-symbols", "--", request.output}, console);
    if (!report_ && !view_) MentionProblems(result.problems, console);
  }

  int status() const override { return status_; }

 private:
  void RunNext(const std::vector<std::string>& command, const Console& console) {
    const int status = cli::Run(command, console);
    if (status_ == 0) status_ = status;
  }

  void Report(const std::string& path, const Console& console) {
    if (WantsHeapGraph()) return RunNext({"objects", "--no-symbols", "--", path}, console);
    std::vector<std::string> metrics;
    if (!no_cpu_ || !(heap_ || vm_ || faults_)) metrics.emplace_back("cpu");
    if (heap_) metrics.emplace_back("heap-live");
    if (vm_) metrics.emplace_back("vm-committed");
    if (faults_) metrics.emplace_back(kPageFaults);
    for (const std::string& metric : metrics) {
      if (metric != metrics.front()) console.out.Write("\n");
      RunNext({"report", "--no-symbols", "--limit", "15", "--metric", metric, "--", path}, console);
    }
  }

  bool IsForEtw() const { return record::kRecordsThroughEtw || print_; }

  void AddLimits(record::RecordRequest& request) const {
    if (max_size_) request.max_bytes = ParseSizeLimit(*max_size_);
    if (keep_last_) request.kept_time = ParseTime("--keep-last", *keep_last_);
    if (request.kept_time == 0) throw UsageError("--keep-last must be above zero");
    if (keep_last_ && gecko_) throw UsageError("choose one of --keep-last and --gecko");
  }

  bool WantsHeapGraph() const { return heap_graph_ || !graph_marks_.empty(); }

  void AddHeapGraph(record::RecordRequest& request) const {
    if (keep_strings_ && !WantsHeapGraph())
      throw UsageError("--keep-strings goes with --heap-graph");
    if (!WantsHeapGraph()) return;
    if (IsForEtw()) {
      throw UsageError(
          "--heap-graph is for Linux; save a .heapsnapshot with DevTools or Node's "
          "v8.writeHeapSnapshot(), and open that");
    }
    if (command_.empty()) throw UsageError("--heap-graph goes with a command");
    request.heap_graph = {graph_marks_, keep_strings_};
    if (!heap_) request.heap_interval = record::kUsualHeapInterval;
  }

  void AddEtwOptions(record::RecordRequest& request) const {
    if (print_ && print_ != "xperf" && print_ != "wprp")
      throw UsageError("--print takes xperf or wprp");
    if (!IsForEtw() && (io_ || keep_etl_ || !providers_.empty())) {
      throw UsageError("--io, --provider and --keep-etl are for Windows");
    }
    request.records_io = io_;
    request.providers = providers_;
    request.keeps_etl = keep_etl_;
    request.foreign_tasks = tasks_.Tasks();
  }

  record::RecordRequest Request() const {
    const bool has_all_with_command = IsForEtw() && all_ && !command_.empty();
    if (int{!command_.empty()} + int{pid_.has_value()} + int{all_ && !has_all_with_command} != 1) {
      throw UsageError("say what to record: one of -- COMMAND, --pid N and --all");
    }
    if (command_.empty() && (user_ || runtime_ || gecko_ || keep_scripts_)) {
      throw UsageError("--user, --runtime, --gecko and --keep-scripts go with a command");
    }
    if (output_ == "-" || output_ == "") throw UsageError("-o needs a file");
    if (no_symbols_ && symbols_.names_locations())
      throw UsageError("choose one of --symbols and --no-symbols");

    record::RecordRequest request = {.command = command_,
                                     .is_system_wide = all_,
                                     .output = output_.value_or("trace.tlode"),
                                     .has_waits = !no_waits_ && !no_cpu_,
                                     .user = user_,
                                     .has_engine_events = !no_engine_events_,
                                     .runs_gecko_profiler = gecko_,
                                     .keeps_scripts = keep_scripts_,
                                     .records_vm = vm_,
                                     .url_filters = url_filters_};
    record::CheckUrlFilters(url_filters_);
    AddLimits(request);
    AddEtwOptions(request);
    if (pid_) request.pid = ParseNumberUpTo(INT32_MAX, "--pid", *pid_);
    if (rate_)
      request.rate = static_cast<uint32_t>(ParseNumberUpTo(record::kHighestRate, "--rate", *rate_));
    if (no_cpu_ && rate_) throw UsageError("choose one of --rate and --no-cpu");
    if (no_cpu_) request.rate = 0;
    if (heap_) request.heap_interval = ParseHeapInterval(*heap_);
    AddHeapGraph(request);
    if (faults_) request.fault_period = ParseNumberUpTo(1'000'000, "--faults", *faults_);
    if (runtime_) request.runtime = ParseRuntime(*runtime_);
    if (duration_) request.duration = ParseDuration(*duration_).value_or(0);
    if (request.duration == 0) {
      throw UsageError(
          fmt::format("--duration needs a time with a unit, such as 10s, not '{}'", *duration_));
    }
    return request;
  }

  std::vector<std::string> command_;
  std::optional<std::string> pid_;
  bool all_ = false;
  std::optional<std::string> output_;
  std::optional<std::string> rate_;
  std::optional<std::string> duration_;
  bool no_waits_ = false;
  bool no_cpu_ = false;
  bool vm_ = false;
  std::optional<std::string> heap_;
  bool heap_graph_ = false;
  std::vector<std::string> graph_marks_;
  bool keep_strings_ = false;
  std::optional<std::string> faults_;
  std::optional<std::string> user_;
  std::optional<std::string> runtime_;
  bool no_engine_events_ = false;
  bool gecko_ = false;
  bool keep_scripts_ = false;
  std::vector<std::string> url_filters_;
  std::optional<std::string> max_size_;
  std::optional<std::string> keep_last_;
  std::vector<std::string> providers_;
  bool io_ = false;
  bool keep_etl_ = false;
  std::optional<std::string> print_;
  TaskArguments tasks_;
  bool report_ = false;
  bool view_ = false;
  SymbolArguments symbols_{/*is_for_recording=*/true};
  bool no_symbols_ = false;
  int status_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeRecordCommand() {
  return std::make_unique<RecordCommand>();
}

}  // namespace tracelode::cli
