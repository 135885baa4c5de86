#include <fmt/core.h>

#include "base/error.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "report/report.h"

namespace tracelode::cli {
namespace {

constexpr const char* kReportExamples = R"(  tracelode report trace.etl.zip
  tracelode report trace.etl --symbols microsoft --symbols out/Release --lines
  tracelode report trace.etl --process firefox --during '*-sync' --tree
  tracelode report trace.etl --callers GetDatePart --from 3s --to 4.5s
  tracelode report trace.etl --metric wait --thread CrRendererMain --sort total
  tracelode report page.tlode --by label --process renderer
  tracelode report page.tlode --tasks
  tracelode report trace.etl --metric disk --by file
  tracelode report trace.etl --wakers --process node
  tracelode report trace.tlode --metric heap-retained --from 2s --inverted
  tracelode report trace.tlode --counters)";

class ReportCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--tree", "", "A call tree, from each process down", &tree_},
        {"--inverted", "", "A bottom-up tree: functions, then their callers", &inverted_},
        {"--callers", "F", "The callers of F: a name, a glob or part of a name", &callers_},
        WithChoices({"--by", "B", "List by function, label, module, file, endpoint\nor type", &by_},
                    {"function", "label", "module", "file", "endpoint", "type"}),
        WithChoices(
            {"--frames", "F",
             "all, no-inline, scripts, or merged: a module's\nunnamed frames as one", &frames_},
            {"all", "no-inline", "scripts", "merged"}),
        {"--tasks", "", "A browser's longest tasks, with labels and scripts", &tasks_},
        {"--wakers", "", "Which threads woke the selected threads", &wakers_},
        {"--counters", "", "Memory over time, and what ran while it grew most", &counters_},
        {"--counter", "NAME", "The same, for the growth of NAME (default: resident)", &counter_},
        {"--lines", "", "Count by source line, not by function", &lines_},
        WithChoices(
            {"--sort", "self|total", "The order of the list of functions (default: self)", &sort_},
            {"self", "total"}),
        {"--limit", "N", "Rows in a list; 0 is all (default: 30, all in JSON)", &limit_},
        {"--min-percent", "P", "Hide branches below P% (default: 0.5, 0 in JSON)", &min_percent_},
        {"--json", "", "Write JSON", &json_},
    };
    arguments_.AddOptionsTo(options);
    return {"report", "Show the hottest functions, or a call tree", kReportExamples, options};
  }

  void Run(const Console& console) override {
    ReportRequest report = Request();
    const LoadedTrace loaded = arguments_.Load(console, StackOwners::kWeighedEvents);
    const Trace& trace = loaded.trace();
    const Selection& selection = loaded.selection();
    if (!wakers_ && report.view != ReportView::kCounters)
      report.metric = arguments_.ChosenMetric(trace);
    WriteReport(trace, selection, report, console.out);
    MentionProblems(trace.problems, console);
  }

 private:
  ReportRequest Request() const {
    const bool shows_counters = counters_ || counter_;
    if (int{tree_} + int{inverted_} + int{callers_.has_value()} + int{wakers_} +
            int{shows_counters} + int{tasks_} >
        1) {
      throw UsageError(
          "choose one of --tree, --inverted, --callers, --wakers, --counters and --tasks");
    }
    ReportRequest request = {.metric = arguments_.ChosenMetric(wakers_ ? kWaitMetric : kCpuMetric),
                             .as_json = json_};
    if (wakers_ && !request.metric.filters.wait_part)
      throw UsageError("--wakers goes with --metric wait");
    if (shows_counters && !request.metric.weighs_samples())
      throw UsageError("--counters goes with --metric cpu");
    if (shows_counters && arguments_.is_compact())
      throw UsageError("--compact keeps no counters; use --during");
    if (tree_) request.view = ReportView::kTree;
    if (inverted_) request.view = ReportView::kInverted;
    if (callers_) request.view = ReportView::kCallers;
    if (wakers_) request.view = ReportView::kWakers;
    if (shows_counters) request.view = ReportView::kCounters;
    if (tasks_) request.view = ReportView::kTasks;
    if (lines_) request.grouping = Grouping::kByLine;
    request.function = callers_.value_or("");
    request.counter = counter_;
    request.order = ParseOrder(sort_.value_or("self"));
    request.limit = ParseLimit(limit_.value_or(json_ ? "0" : tasks_ ? "10" : "30"));
    request.min_share =
        ParseShare(100, "--min-percent", min_percent_.value_or(json_ ? "0" : "0.5"));
    ChooseRows(request);
    return request;
  }

  void ChooseRows(ReportRequest& request) const {
    if (tasks_ && arguments_.chooses_metric()) throw UsageError("--tasks takes no metric");
    if (frames_) request.frames = ParseShownFrames(*frames_);
    if (frames_ && request.view >= ReportView::kWakers)
      throw UsageError("--frames goes with a list of functions or a tree");
    request.rules = &arguments_.RulesOrDefault();
    if (!by_) return;
    request.basis = FindBasis(*by_);
    if (request.basis.value_or(Basis::kMarker) == Basis::kMarker)
      throw UsageError(
          fmt::format("--by is function, label, module, file, endpoint or type, not '{}'", *by_));
    if (request.basis != Basis::kFunction &&
        (request.view != ReportView::kFlat || lines_ || frames_ || sort_))
      throw UsageError(fmt::format(
          "--by {} is a list of its own; for a tree with labels, use --labels default", *by_));
  }

  TraceArguments arguments_;
  bool tree_ = false;
  bool inverted_ = false;
  std::optional<std::string> callers_;
  std::optional<std::string> by_;
  std::optional<std::string> frames_;
  bool tasks_ = false;
  bool wakers_ = false;
  bool counters_ = false;
  std::optional<std::string> counter_;
  bool lines_ = false;
  std::optional<std::string> sort_;
  std::optional<std::string> limit_;
  std::optional<std::string> min_percent_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeReportCommand() {
  return std::make_unique<ReportCommand>();
}

}  // namespace tracelode::cli
