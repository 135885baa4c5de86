#include <fmt/core.h>

#include "base/error.h"
#include "base/os/desktop.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/symbol_arguments.h"
#include "cli/task_arguments.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "formats/load_trace.h"
#include "labels/label_file.h"
#include "speedometer/browser.h"
#include "speedometer/caveats.h"
#include "speedometer/run_cycles.h"
#include "speedometer/score_files.h"
#include "speedometer/summary_page.h"
#include "symbols/symbolizer.h"

namespace tracelode::cli {
namespace {

using speedometer::Archive;

constexpr const char* kSpeedometerExamples =
    R"(  tracelode speedometer --dir Speedometer --browser firefox --browser chromium \
      -o out
  tracelode speedometer --dir Speedometer --browser old=a/firefox \
      --browser new=b/firefox --cycles 20 --suites TodoMVC-Vue -o builds
  tracelode speedometer --report-only --symbols mozilla -o out)";

class SpeedometerCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--dir", "DIR", "Required: your checkout of Speedometer 3", &dir_},
        WithChoices(
            {"--browser", "B", "Required: a name, a path or NAME=PATH; may repeat", &browsers_},
            {"firefox", "chromium"}),
        {"-o,--output", "OUT", "Required: the folder to make", &output_},
        {"--cycles", "N", "Cycles of each browser (default: 5)", &cycles_},
        {"--iterations", "N", "Iterations in each cycle (default: 10)", &iterations_},
        {"--suites", "A,B", "Only these suites (default: the benchmark's own)", &suites_},
        {"--headless", "", "Show no window (the default without a display)", &headless_},
        {"--no-headless", "", "Show the browsers' windows", &no_headless_},
        {"--settle", "T", "Wait this long after a browser starts (default: 5s)", &settle_},
        {"--timeout", "T", "Time limit for a start or iteration (default: 3min)", &timeout_},
        {"--resume", "", "Run the cycles that OUT lacks", &resume_},
        {"--report-only", "", "Run nothing; write OUT's summary and profiles again", &report_only_},
        {"--labels", "FILE", "Label rules; may repeat (default: the built-in ones)", &labels_},
        {"--rate", "HZ", "Samples a second (default: 1000)", &rate_, "Recording"},
        {"--no-waits", "", "Leave out context switches", &no_waits_, "Recording"},
        {"--heap", "[=BYTES|all]", "Record allocations", &heap_, "Recording",
         std::to_string(record::kUsualHeapInterval)},
        {"--vm", "", "Record virtual-memory calls", &vm_, "Recording"},
        {"--gecko", "", "Get JavaScript stacks from Firefox's own profiler", &gecko_, "Recording"},
        {"--no-engine-events", "", "Do not record layout, GC and other engine events",
         &no_engine_events_, "Recording"},
        {"--user", "NAME", "Run the browsers as this user", &user_, "Recording"},
    };
    tasks_.AddOptionsTo(options);
    symbols_.AddOptionsTo(options);
    return {"speedometer", "Profile and compare browsers on Speedometer 3", kSpeedometerExamples,
            options};
  }

  void Run(const Console& console) override {
    const std::string folder = output_.value_or("");
    if (folder.empty() || folder == "-") throw UsageError("-o is required: a folder");
    if (labels_.empty()) labels_.emplace_back(kDefaultLabels);
    const LabelRules rules = ReadLabelFiles(labels_);
    Progress unseen;
    const SymbolPath symbols = symbols_.Path({}, unseen);
    if (!report_only_) RunBenchmark(folder, symbols, console);
    Report(Archive::Open(folder), rules, symbols, console);
  }

 private:
  void RunBenchmark(const std::string& folder, const SymbolPath& symbols,
                    const Console& console) const {
    speedometer::RunPlan plan = Plan();
    plan.symbols = symbols;
    speedometer::Settings settings = SettingsWithoutBrowsers();
    settings.browsers = speedometer::FindBrowsers(browsers_, settings, plan);
    if (gecko_ && std::none_of(settings.browsers.begin(), settings.browsers.end(),
                               [](const auto& browser) { return browser.is_firefox; })) {
      throw UsageError("--gecko needs Firefox as a browser");
    }
    Archive archive = resume_ && Archive::IsAt(folder) ? Archive::Open(folder)
                                                       : Archive::Create(folder, settings);
    archive.CheckSameSettings(settings);
    if (!cycles_ && archive.manifest().cycles > 0) plan.cycles = archive.manifest().cycles;

    const record::Tell tell = [&](std::string_view text) { console.Tell(text); };
    if (!speedometer::RunCycles(plan, archive, tell, console.messages)) {
      throw Error("stopped; add --resume to go on, or --report-only to see the finished cycles");
    }
  }

  speedometer::RunPlan Plan() const {
    if (!dir_ || browsers_.empty()) throw UsageError("--dir and --browser are required");
    constexpr TimeNs kLongest = TimeNs{24} * 3600 * 1'000'000'000;
    speedometer::RunPlan plan = {
        .benchmark_folder = *dir_,
        .cycles = ParseNumberUpTo(speedometer::kMostCycles, "--cycles", cycles_.value_or("5")),
        .settling = ParseTime("--settle", settle_.value_or("5s")),
        .timeout = ParseTime("--timeout", timeout_.value_or("3min")),
        .user = user_,
        .foreign_tasks = tasks_.Tasks()};
    if (plan.timeout == 0 || std::max(plan.timeout, plan.settling) > kLongest) {
      throw UsageError("--timeout must be above zero, and it and --settle at most 24h");
    }
    return plan;
  }

  speedometer::Settings SettingsWithoutBrowsers() const {
    constexpr uint64_t kMostIterations = 1000;
    if (headless_ && no_headless_) throw UsageError("choose one of --headless and --no-headless");
    speedometer::Settings settings = {
        .iterations = ParseNumberUpTo(kMostIterations, "--iterations", iterations_.value_or("10")),
        .is_headless = headless_ || (!no_headless_ && !HasDisplay()),
        .has_waits = !no_waits_,
        .records_vm = vm_,
        .runs_gecko_profiler = gecko_,
        .has_engine_events = !no_engine_events_};
    if (rate_) {
      settings.rate =
          static_cast<uint32_t>(ParseNumberUpTo(record::kHighestRate, "--rate", *rate_));
    }
    if (heap_) settings.heap_interval = ParseHeapInterval(*heap_);
    for (std::string_view list : suites_) {
      while (!list.empty()) {
        const std::string_view suite = Trim(TakeUntil(list, ','));
        if (!suite.empty()) settings.suites.emplace_back(suite);
      }
    }
    return settings;
  }

  static void Report(const Archive& archive, const LabelRules& rules, const SymbolPath& symbols,
                     const Console& console) {
    const auto load = [&](const std::string& path) {
      Progress progress(console.messages);
      Trace trace = LoadTrace({path}, progress);
      Symbolize(trace, SelectedFrames(trace, Selection(trace, {}), StackOwners::kAllEvents),
                symbols, progress);
      return trace;
    };
    const speedometer::Results results = speedometer::ReadResults(
        archive, rules, load, [&](std::string_view text) { console.Tell(text); });
    const auto save = [&](const std::string& name, const std::function<void(Output&)>& write) {
      FileOutput file(archive.PathOf(name));
      write(file);
      file.Commit();
    };
    save("scores.json", [&](Output& out) { WriteScores(results, out); });
    save("summary.html", [&](Output& out) { WriteSummaryPage(results, rules, out); });

    std::string unscored;
    for (const speedometer::BrowserResults& browser : results.browsers) {
      const std::string& name = browser.browser.name;
      if (browser.cycles.empty()) {
        unscored = name;
        continue;
      }
      save(name + "-perfherder.json", [&](Output& out) { WritePerfherder(browser, out); });
      console.out.Write(fmt::format(
          "{}: {} in {}\n", name,
          speedometer::FormatMean(Mean::Of(browser.MeansOf(speedometer::kScoreMetric)), 2),
          FormatCountOf(browser.cycles.size(), "cycle")));
    }
    console.out.Flush();
    for (const std::string& caveat : CaveatsOf(results)) console.Tell(caveat);
    console.Tell(fmt::format("wrote {}", archive.PathOf("summary.html")));
    if (!unscored.empty()) throw Error(fmt::format("no cycle of {} has finished", unscored));
  }

  std::optional<std::string> dir_;
  std::vector<std::string> browsers_;
  std::optional<std::string> output_;
  std::optional<std::string> cycles_;
  std::optional<std::string> iterations_;
  std::vector<std::string> suites_;
  bool headless_ = false;
  bool no_headless_ = false;
  std::optional<std::string> settle_;
  std::optional<std::string> timeout_;
  bool resume_ = false;
  bool report_only_ = false;
  std::vector<std::string> labels_;
  std::optional<std::string> rate_;
  bool no_waits_ = false;
  std::optional<std::string> heap_;
  bool vm_ = false;
  bool gecko_ = false;
  bool no_engine_events_ = false;
  std::optional<std::string> user_;
  TaskArguments tasks_;
  SymbolArguments symbols_;
};

}  // namespace

std::unique_ptr<Command> MakeSpeedometerCommand() {
  return std::make_unique<SpeedometerCommand>();
}

}  // namespace tracelode::cli
