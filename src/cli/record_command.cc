#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/run.h"
#include "cli/symbol_arguments.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "record/recorder.h"

namespace tracelode::cli {
namespace {

constexpr const char* kRecordExamples = R"(  tracelode record --report -- node app.js
  tracelode record -o page.tlode -- chromium https://example.org
  tracelode record --gecko -- firefox https://example.org
  tracelode record --heap --view -- ./server
  tracelode record --vm --no-cpu -- ./server
  tracelode record --pid 1234 --duration 10s
  sudo tracelode record --all --rate 4000)";

record::Runtime ParseRuntime(const std::string& text) {
  using record::Runtime;
  const std::map<std::string, Runtime> runtimes = {{"none", Runtime::kNone},
                                                   {"node", Runtime::kNode},
                                                   {"chromium", Runtime::kChromium},
                                                   {"electron", Runtime::kElectron},
                                                   {"firefox", Runtime::kFirefox}};
  if (!runtimes.contains(text)) {
    throw UsageError(
        fmt::format("--runtime is node, chromium, electron, firefox or none, not '{}'", text));
  }
  return runtimes.at(text);
}

void CheckUrlFilters(const std::vector<std::string>& filters) {
  // What is left of the 1,024 bytes that ETW allows a filter.
  constexpr size_t kMostBytes = 900;
  size_t size = 0;
  for (const std::string& filter : filters) {
    const auto is_control = [](char character) { return static_cast<uint8_t>(character) < ' '; };
    if (filter.empty() || std::any_of(filter.begin(), filter.end(), is_control)) {
      throw UsageError("--url-filter needs a regular expression on one line");
    }
    // In JSON, it is quoted and some characters are escaped.
    size += filter.size() + 3 + std::count(filter.begin(), filter.end(), '\\') +
            std::count(filter.begin(), filter.end(), '"');
  }
  if (size > kMostBytes)
    throw UsageError("the URL filters are too long: 900 bytes are allowed in all");
}

class RecordCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--pid", "N", "Record a running process and its children", &pid_},
        {"--all", "", "Record all processes; needs root", &all_},
        {"-o,--output", "FILE", "The file to write (default: trace.tlode)", &output_},
        {"--rate", "HZ", "Samples a second, up to 10000 (default: 1000)", &rate_},
        {"--duration", "T", "Stop after this long, as in 10s, and end the command", &duration_},
        {"--no-waits", "", "Leave out context switches", &no_waits_},
        {"--heap", "[=BYTES|all]", "Record allocations: one in BYTES (128k), or all", &heap_,
         "Options", std::to_string(record::kUsualHeapInterval)},
        {"--vm", "", "Record mmap and the other virtual-memory calls", &vm_},
        {"--no-cpu", "", "Take no CPU samples, and leave out context switches", &no_cpu_},
        {"--user", "NAME", "Run the command as this user (default under sudo: you)", &user_},
        {"--runtime", "R",
         "Add the flags for node, chromium, electron or\nfirefox, or add none (default: by the "
         "command)",
         &runtime_},
        {"--gecko", "", "Get JavaScript stacks from Firefox's own profiler", &gecko_},
        {"--url-filter", "REGEX", "Have only matching pages report their code", &url_filters_},
        {"--report", "", "Show the hottest functions afterwards", &report_},
        {"--view", "", "Open the viewer afterwards", &view_},
    };
    symbols_.AddOptionsTo(options);
    options.push_back(
        {"--no-symbols", "", "Save no native names; add them later", &no_symbols_, "Symbols"});
    return {"record", "Record -- COMMAND, a process or the whole machine", kRecordExamples, options,
            &command_};
  }

  void Run(const Console& console) override {
    record::RecordRequest request = Request();
    record::RecordResult result;
    {
      Progress progress(console.messages);
      if (!no_symbols_) request.symbols = symbols_.Path({}, progress);
      result = record::Record(
          request, [&](std::string_view text) { console.Tell(text); }, progress);
    }
    status_ = result.status;
    console.Tell(fmt::format("wrote {} ({}): {} in {}", request.output, FormatBytes(result.bytes),
                             FormatCountOf(result.samples, "sample"),
                             FormatDuration(result.duration)));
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
    std::vector<std::string> metrics;
    if (!no_cpu_ || !(heap_ || vm_)) metrics.emplace_back("cpu");
    if (heap_) metrics.emplace_back("heap-live");
    if (vm_) metrics.emplace_back("vm-committed");
    for (const std::string& metric : metrics) {
      if (metric != metrics.front()) console.out.Write("\n");
      RunNext({"report", "--no-symbols", "--limit", "15", "--metric", metric, "--", path}, console);
    }
  }

  record::RecordRequest Request() const {
    if (int{!command_.empty()} + int{pid_.has_value()} + int{all_} != 1) {
      throw UsageError("say what to record: one of -- COMMAND, --pid N and --all");
    }
    if (command_.empty() && (user_ || runtime_ || gecko_)) {
      throw UsageError("--user, --runtime and --gecko go with a command");
    }
    if (output_ == "-" || output_ == "") throw UsageError("-o needs a file");
    if (no_symbols_ && symbols_.names_locations())
      throw UsageError("choose one of --symbols and --no-symbols");

    record::RecordRequest request = {.command = command_,
                                     .is_system_wide = all_,
                                     .output = output_.value_or("trace.tlode"),
                                     .has_waits = !no_waits_ && !no_cpu_,
                                     .user = user_,
                                     .runs_gecko_profiler = gecko_,
                                     .records_vm = vm_,
                                     .url_filters = url_filters_};
    CheckUrlFilters(url_filters_);
    if (pid_) request.pid = ParseNumberUpTo(INT32_MAX, "--pid", *pid_);
    if (rate_)
      request.rate = static_cast<uint32_t>(ParseNumberUpTo(record::kHighestRate, "--rate", *rate_));
    if (no_cpu_ && rate_) throw UsageError("choose one of --rate and --no-cpu");
    if (no_cpu_) request.rate = 0;
    if (heap_) request.heap_interval = ParseHeapInterval(*heap_);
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
  std::optional<std::string> user_;
  std::optional<std::string> runtime_;
  bool gecko_ = false;
  std::vector<std::string> url_filters_;
  bool report_ = false;
  bool view_ = false;
  SymbolArguments symbols_;
  bool no_symbols_ = false;
  int status_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeRecordCommand() {
  return std::make_unique<RecordCommand>();
}

}  // namespace tracelode::cli
