#include <fmt/core.h>

#include "base/error.h"
#include "base/io/folders.h"
#include "cli/command.h"
#include "cli/object_output.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "cli/viewer_arguments.h"
#include "compare/comparer.h"
#include "compare/run_checker.h"
#include "export/diff_flame.h"
#include "formats/file_format.h"
#include "loading/run_folder.h"
#include "report/diff_report.h"
#include "viewer/comparison_server.h"

namespace tracelode::cli {
namespace {

constexpr const char* kDiffExamples = R"(  tracelode diff old.tlode new.tlode --svg diff.svg
  tracelode diff runs/old runs/new --fail-above 5%
  tracelode diff old.tlode new.tlode --metric heap-live --view
  tracelode diff one.heapsnapshot two.heapsnapshot three.heapsnapshot
  tracelode diff out/firefox out/chromium --compact --by label

Exit status 3 means that --fail-above found a regression.)";

std::string DescribeLackOf(const Metric& metric, const std::string& run, const Trace& trace) {
  std::string text = fmt::format("{} has no data for {}", run, metric.name);
  if (const Metric other = DefaultMetricOf(trace); !other.weighs_samples())
    text += fmt::format("; try --metric {}", other.name);
  return text;
}

class DiffCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"BEFORE", "", "A trace, or a folder with one for each run", &paths_[kBefore]},
        {"AFTER", "", "The same; a third heap snapshot may follow", &later_paths_},
        WithChoices(
            {"--by", "B", "function (the default), label, marker, module,\nfile, endpoint or type",
             &by_},
            {"function", "label", "marker", "module", "file", "endpoint", "type"}),
        WithChoices(
            {"--sort", "self|total", "The change to rank functions by (default: self)", &sort_},
            {"self", "total"}),
        {"--all", "", "Also list changes that are within the noise", &all_},
        {"--limit", "N", "Rows; 0 is all (default: 30, all in JSON)", &limit_},
        {"--fail-above", "N%", "Fail if the total grew over N%, beyond the noise", &fail_above_},
        {"--json", "", "Write JSON", &json_},
        {"--svg", "FILE", "Also write a differential flame graph", &svg_},
        {"--view", "", "Show it in the viewer instead", &view_},
    };
    viewer_.AddOptionsTo(options);
    arguments_.AddSelectionTo(options);
    return {"diff", "Compare two traces, or two folders of runs", kDiffExamples, options};
  }

  void Run(const Console& console) override {
    const DiffListing listing = Listing();
    const uint16_t port = viewer_.Port();
    paths_[kAfter] = later_paths_.front();
    if (ComparesObjects()) return CompareObjects(listing, console);
    const Comparison comparison = Compare(console);
    if (svg_) {
      FileOutput file(*svg_,
                      HasPrivateRun({paths_[kBefore].value_or(""), paths_[kAfter].value_or("")}));
      WriteFlameSvg(DrawComparison(comparison), file);
      file.Commit();
    }
    if (!view_) (json_ ? WriteDiffJson : WriteDiffText)(comparison, listing, console.out);
    for (const ComparedSide& side : comparison.sides) {
      MentionProblems(side.problems, console, side.name);
    }
    if (listing.gate) Judge(comparison, *listing.gate, console);
    if (view_) viewer_.Show(viewer::ServeComparison(comparison, port), console);
  }

  int status() const override { return status_; }

 private:
  DiffListing Listing() const {
    constexpr double kHighestGate = 1e6;
    if (view_ && json_) throw UsageError("choose one of --view and --json");
    if (!view_ && viewer_.are_given()) throw UsageError("--port and --no-open go with --view");
    if (svg_ == "-" || svg_ == "") throw UsageError("--svg needs a file");
    DiffListing listing = {all_, ParseLimit(limit_.value_or(json_ ? "0" : "30"))};
    if (fail_above_) listing.gate = ParseShare(kHighestGate, "--fail-above", *fail_above_);
    return listing;
  }

  bool AreHeapSnapshots() const {
    return IsHeapSnapshotFile(paths_[kBefore].value_or("")) &&
           std::all_of(later_paths_.begin(), later_paths_.end(), IsHeapSnapshotFile);
  }

  // Otherwise heap snapshots are compared as stacks, by their dominator trees.
  bool ComparesObjects() const {
    const bool needs_stacks =
        arguments_.chooses_metric() || by_ || sort_ || fail_above_ || svg_ || view_;
    const bool compares_objects = !needs_stacks && AreHeapSnapshots();
    if (later_paths_.size() > (compares_objects ? 2 : 1)) {
      throw UsageError(
          "diff takes two traces or folders; three heap snapshots go only with --limit and --json");
    }
    return compares_objects;
  }

  void CompareObjects(const DiffListing& listing, const Console& console) {
    RunFiles files = {.paths = later_paths_};
    files.paths.insert(files.paths.begin(), paths_[kBefore].value_or(""));
    arguments_.SkipDominatorStacks();
    const LoadedTrace loaded = arguments_.LoadRun(files, console, StackOwners::kWeighedEvents);
    const std::vector<GraphSnapshot>& snapshots = loaded.trace().graphs.snapshots;
    if (snapshots.size() != files.paths.size())
      throw Error("each file must hold one heap snapshot");
    const ObjectQuestion question = {.since = &snapshots.front(),
                                     .until = snapshots.size() == 3 ? &snapshots[1] : nullptr,
                                     .most_classes = listing.limit,
                                     .most_paths = json_ ? size_t{100} : 3};
    WriteObjects(loaded.trace(), snapshots.back(), question, json_, console);
    MentionProblems(loaded.trace().problems, console);
  }

  Comparison Compare(const Console& console) const {
    Metric metric = arguments_.ChosenMetric(AreHeapSnapshots() ? kHeapGraphMetric : kCpuMetric);
    const FlatOrder order = ParseOrder(sort_.value_or("self"));
    const std::optional<Basis> basis = FindBasis(by_.value_or("function"));
    if (!basis) {
      throw UsageError(
          fmt::format("--by is function, label, marker, module, file, endpoint or type, not '{}'",
                      by_.value_or("")));
    }
    const LabelRules& rules = arguments_.RulesOrDefault();
    const std::array runs = {RunsAt(paths_[kBefore].value_or("")),
                             RunsAt(paths_[kAfter].value_or(""))};
    std::optional<Comparer> comparer;
    std::string first_format;
    RunChecker checker(metric, arguments_.is_compact());
    for (const Side side : {kBefore, kAfter}) {
      for (const RunFiles& run : runs[side]) {
        for (const std::string& path : run.paths) {
          if (svg_ && IsSameFile(*svg_, path))
            throw UsageError("--svg names a trace that is being read");
        }
        const LoadedTrace loaded = arguments_.LoadRun(run, console, StackOwners::kWeighedEvents);
        const Trace& trace = loaded.trace();
        const Selection& selection = loaded.selection();
        if (!comparer) {
          first_format = trace.recording.source_format();
          // A pprof or folded file has metrics of its own. A run of ours that lacks samples is
          // broken.
          const bool is_ours = first_format == "linux";
          metric = is_ours ? MetricIn(trace, metric) : arguments_.ChosenMetric(trace);
          if (metric.data == MetricData::kStackEvents) metric = metric.For(trace);
          // As in a report, since all reads of a disk end in the same driver.
          const bool is_by_subject = !by_ && metric.data == MetricData::kStackEvents;
          comparer.emplace(
              metric, is_by_subject ? FindBasis(metric.subject).value_or(*basis) : *basis, rules);
        }
        if (!metric.is_recorded(trace) && trace.recording.source_format() != first_format &&
            DefaultMetricOf(trace).data == MetricData::kStackEvents) {
          throw Error(fmt::format(
              "{} is in another format than the first run, and its weights are of another kind; "
              "export both in one format, such as pprof, and compare those",
              run.name));
        }
        if (!metric.is_recorded(trace)) throw Error(DescribeLackOf(metric, run.name, trace));
        if (const std::optional<std::string> doubt =
                checker.DoubtAbout(run.name, trace, selection)) {
          if (fail_above_) throw Error(*doubt + ", so the gate cannot judge it");
          console.Tell(*doubt);
        }
        if (!metric.weighs_samples() && metric.For(trace).unit != metric.unit)
          throw Error(fmt::format("{} counts {} in another unit than the first run", run.name,
                                  metric.name));
        comparer->AddRun(side, trace, selection);
      }
    }
    if (!comparer) throw Error("there are no runs to compare");
    Comparison comparison = comparer->Finish(order);
    for (const Side side : {kBefore, kAfter})
      comparison.sides[side].name = paths_[side].value_or("");
    return comparison;
  }

  void Judge(const Comparison& comparison, double gate, const Console& console) {
    constexpr int kGateTripped = 3;
    const Change& total = comparison.total;
    console.out.Flush();
    if (comparison.Exceeds(gate)) {
      status_ = kGateTripped;
      console.Tell(fmt::format("{} grew by more than {:g}% ({})", comparison.metric.name,
                               100 * gate, FormatShareOf(total)));
    } else if (total.MayBeNoise() && total.amount() > gate * total.before.value) {
      console.Tell(fmt::format("the gate passes only because {} is within the noise; add runs",
                               FormatShareOf(total)));
    }
  }

  TraceArguments arguments_;
  ViewerArguments viewer_;
  std::array<std::optional<std::string>, 2> paths_;
  std::vector<std::string> later_paths_;
  std::optional<std::string> by_;
  std::optional<std::string> sort_;
  bool all_ = false;
  std::optional<std::string> limit_;
  std::optional<std::string> fail_above_;
  bool json_ = false;
  std::optional<std::string> svg_;
  bool view_ = false;
  int status_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() {
  return std::make_unique<DiffCommand>();
}

}  // namespace tracelode::cli
