#include "report/report.h"

#include "labels/engine_labels.h"
#include "report/counter_report.h"
#include "report/report_json.h"
#include "report/report_text.h"
#include "report/task_report.h"

namespace tracelode {
namespace {

CallTree BuildTree(const Trace& trace, const Profile& profile, const Functions& functions,
                   const ReportRequest& request) {
  const ShownFrames shown = request.frames.value_or(ShownFrames::kAll);
  if (request.view == ReportView::kTree) {
    return BuildTopDownTree(trace, profile, functions, request.min_share, shown);
  }
  if (request.view == ReportView::kInverted) {
    return BuildInvertedTree(trace, profile, functions, request.min_share, shown);
  }
  return BuildCallerTree(trace, profile, functions, request.function, request.min_share, shown);
}

bool IsMostlyOfBrowser(const Trace& trace, const Profile& profile) {
  if (!profile.metric.weighs_samples()) return false;
  int64_t weight = 0;
  for (const WeightedStack& entry : profile.stacks) {
    if (trace.processes[trace.threads[entry.thread].process].role.valid())
      weight += entry.weight.value;
  }
  return weight > profile.total.value / 2;
}

class ListReporter {
 public:
  ListReporter(const Trace& trace, const Profile& profile, const Functions& functions,
               const ReportRequest& request, Output& out)
      : trace_(trace), profile_(profile), functions_(functions), request_(request), out_(out) {}

  void WriteBreakdown(Basis basis, const Selection& selection) {
    Breakdown rows = basis == Basis::kLabel ? ByLabel()
                     : basis == Basis::kModule
                         ? ByModule()
                         : BreakDownBySubject(trace_, profile_.metric, selection, NameOf(basis));
    if (!request_.as_json)
      return PrintBreakdownReport(profile_, rows, basis, request_.limit, page_);
    rows.resize(std::min(rows.size(), request_.limit));
    WriteBreakdownJson(trace_, profile_, rows, basis, out_);
  }

  void WriteFunctions(const Selection& selection) {
    const bool is_browser = IsMostlyOfBrowser(trace_, profile_);
    const bool is_default = !request_.as_json && !request_.basis && !request_.frames &&
                            request_.grouping == Grouping::kByFunction;
    if (is_default && is_browser) return PrintBrowser();
    // Every read of a disk ends in the same driver, so the innermost functions say little.
    const std::optional<Basis> subject = FindBasis(profile_.metric.subject);
    if (is_default && subject && IsSubject(*subject) &&
        profile_.metric.data == MetricData::kStackEvents) {
      WriteBreakdown(*subject, selection);
      return page_.Paragraph("--tree shows the processes and stacks behind this.", Style::kFaint);
    }

    FlatReport report = {.deoptimisations = CountDeoptimisations(trace_, selection, functions_)};
    if (request_.frames.value_or(ShownFrames::kAll) == ShownFrames::kAll) {
      report.flat = BuildFlatProfile(trace_, profile_, functions_, request_.order, request_.limit);
    } else {
      report.flat = List(*request_.frames, request_.limit, nullptr);
    }
    if (!request_.as_json) return PrintFlatReport(profile_, functions_, report, page_);
    if (is_browser) report.labels = ByLabel();
    WriteFlatJson(trace_, profile_, functions_, report, out_);
  }

 private:
  Breakdown ByLabel() const {
    Labeller labeller(trace_, functions_, *request_.rules);
    return BreakDownByLabel(profile_.stacks, labeller);
  }

  Breakdown ByModule() const {
    return BreakDown(profile_.stacks, [&](StackIndex stack) { return ModuleRowOf(trace_, stack); });
  }

  FlatProfile List(ShownFrames shown, size_t limit, const Table<FunctionIndex, bool>* only) const {
    StackPaths paths(trace_, functions_, shown);
    return BuildFlatProfile(trace_, paths.Of(profile_), functions_, request_.order, limit, only);
  }

  void PrintBrowser() {
    Table<FunctionIndex, bool> is_script;
    Table<FunctionIndex, bool> is_other_code;
    for (const FunctionIndex function : IndexRange<FunctionIndex>(functions_.size())) {
      const CodeKind kind = functions_.KindOf(function);
      is_script.Add(IsScript(kind));
      is_other_code.Add(!IsScript(kind) && kind != CodeKind::kLabel);
    }
    // The usual limit gives 15 labels, 15 scripts and 8 others.
    const size_t half = request_.limit - request_.limit / 2;
    PrintBrowserReport(profile_, ByLabel(), List(ShownFrames::kScripts, half, &is_script),
                       List(ShownFrames::kMerged, half - half / 2, &is_other_code), half, page_);
    if (!HasSlicesOf(Engine::kV8, trace_) && !HasSlicesOf(Engine::kGecko, trace_)) {
      page_.Paragraph(
          "The trace has none of the browser's own events, so layout, style and GC have labels "
          "only where there are symbols. On Linux, 'record -- BROWSER' gets those events.");
    }
  }

  const Trace& trace_;
  const Profile& profile_;
  const Functions& functions_;
  const ReportRequest& request_;
  Output& out_;
  Page page_ = Page::For(out_);
};

}  // namespace

void WriteReport(const Trace& trace, const Selection& selection, const ReportRequest& request,
                 Output& out) {
  Page page = Page::For(out);
  const Functions functions(trace, request.grouping);
  if (request.view == ReportView::kWakers) {
    const Wakers wakers = FindWakers(trace, selection);
    return request.as_json ? WriteWakerJson(trace, functions, wakers, request.limit, out)
                           : PrintWakerReport(trace, functions, wakers, request.limit, page);
  }

  if (request.view == ReportView::kCounters) {
    CounterReport report = {.curves = SelectedCurves(trace, selection), .limit = request.limit};
    report.chosen = ChooseCounter(trace, report.curves, request.counter);
    report.growth = FindGreatestGrowth(trace, selection, report.curves, report.chosen);
    return request.as_json ? WriteCounterJson(trace, functions, report, out)
                           : PrintCounterReport(trace, functions, report, page);
  }

  if (request.view == ReportView::kTasks) {
    Labeller labeller(trace, functions, *request.rules);
    const LongTasks tasks = FindLongTasks(trace, selection, functions, labeller, request.limit);
    return request.as_json ? WriteTaskJson(trace, functions, tasks, out)
                           : PrintTaskReport(trace, functions, tasks, page);
  }

  const Profile profile = BuildProfile(trace, request.metric, selection);
  if (request.view == ReportView::kFlat) {
    ListReporter reporter(trace, profile, functions, request, out);
    const Basis basis = request.basis.value_or(Basis::kFunction);
    return basis == Basis::kFunction ? reporter.WriteFunctions(selection)
                                     : reporter.WriteBreakdown(basis, selection);
  }

  const CallTree tree = BuildTree(trace, profile, functions, request);
  return request.as_json ? WriteTreeJson(trace, profile, functions, tree, request.view, out)
                         : PrintTreeReport(trace, profile, functions, tree, request.view, page);
}

}  // namespace tracelode
