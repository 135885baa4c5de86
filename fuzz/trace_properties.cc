// What must hold for any trace that a reader has accepted, however damaged its file was.
#include <array>

#include "analysis/objects/dominator_stacks.h"
#include "analysis/transform/compact.h"
#include "analysis/transform/extract.h"
#include "analysis/transform/runs.h"
#include "base/error.h"
#include "base/json/json_value.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "compare/comparer.h"
#include "export/export_format.h"
#include "formats/tlode/tlode_reader.h"
#include "formats/tlode/tlode_writer.h"
#include "fuzz/parts.h"
#include "labels/label_file.h"
#include "labels/label_frames.h"
#include "labels/slice_labels.h"
#include "report/address_space_report.h"
#include "report/diff_report.h"
#include "report/info.h"
#include "report/object_report.h"
#include "report/report.h"
#include "tables/jsonl.h"
#include "trace/engines/process_roles.h"
#include "viewer/trace_server.h"

namespace tracelode::fuzz {
namespace {

void RequireJson(const std::string& text) {
  Require(json::Value::accept(text), "JSON output is JSON");
}

void RequirePrintable(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = TakeUntil(text, '\n');
    Require(Printable(line) == line, "text for a terminal has no control characters");
  }
}

class Examiner {
 public:
  Examiner(Trace trace, uint64_t seed)
      : random_(seed), trace_(std::move(trace)), selection_(trace_, AnyRequest()) {}

  void AskAny() {
    constexpr std::array kQuestions = {&Examiner::Info,    &Examiner::Report,  &Examiner::Report,
                                       &Examiner::Spaces,  &Examiner::Export,  &Examiner::Export,
                                       &Examiner::Totals,  &Examiner::Tables,  &Examiner::Save,
                                       &Examiner::Reshape, &Examiner::Compare, &Examiner::View};
    (this->*kQuestions[random_() % kQuestions.size()])();
    if (!trace_.graphs.snapshots.empty()) Objects();
  }

 private:
  bool Toss() { return random_() % 2 == 0; }

  SelectionRequest AnyRequest() {
    SelectionRequest request = {.include_idle = Toss(), .include_open_waits = Toss()};
    const TimeNs third = trace_.recording.duration / 3;
    if (Toss() && third > 0) request.time = {third, 2 * third};
    if (Toss() && !trace_.markers.rows.empty()) request.during = {"*"};
    return request;
  }

  // Mostly one that the trace has data for.
  Metric AnyMetric() {
    constexpr int kMostTries = 8;
    const std::vector<Metric> metrics = MetricsOf(trace_);
    for (int tries = 1;; ++tries) {
      const Metric& metric = metrics[random_() % metrics.size()];
      if (tries == kMostTries || metric.is_recorded(trace_)) return MetricNamed(metric.name);
    }
  }

  void Info() {
    const Summary summary = Summarise(trace_, selection_);
    const InfoListings listings = {true, true, true, true};
    StringOutput out;
    WriteInfoJson(trace_, summary, listings, out);
    RequireJson(out.Take());
    StringOutput text;
    Page page(text, 80, /*use_colour=*/false);
    PrintInfo(trace_, summary, listings, page);
    RequirePrintable(text.text());
  }

  void Report() {
    ReportRequest request = {.metric = AnyMetric(),
                             .view = static_cast<ReportView>(random_() % 7),
                             .grouping = Toss() ? Grouping::kByLine : Grouping::kByFunction,
                             .frames = static_cast<ShownFrames>(random_() % 4),
                             .rules = &DefaultLabelRules(),
                             .as_json = Toss(),
                             .function = "*"};
    if (Toss()) request.frames.reset();
    if (Toss()) request.basis = Toss() ? Basis::kLabel : Basis::kModule;
    if (request.view == ReportView::kWakers) request.metric = kWaitMetric;
    if (request.view == ReportView::kCounters) request.metric = kCpuMetric;
    StringOutput out;
    WriteReport(trace_, selection_, request, out);
    request.as_json ? RequireJson(out.text()) : RequirePrintable(out.text());
  }

  void Objects() {
    const Functions functions(trace_);
    const HeapAnalysis heap(trace_.graphs.snapshots.back());
    Require(heap.dominators.retained_bytes.front() == heap.graph.TotalBytes(),
            "the root retains every object");
    ObjectQuestion question = {.since = Toss() ? &trace_.graphs.snapshots.front() : nullptr};
    if (Toss()) question.retainers_of = "*";
    const ObjectReport report(trace_, functions, heap, question);
    StringOutput text;
    Page page(text, 80, /*use_colour=*/false);
    PrintObjectReport(report, page);
    RequirePrintable(text.text());
  }

  void Spaces() {
    const std::vector<SpaceView> views = ViewAddressSpaces(trace_, selection_, std::nullopt);
    StringOutput out;
    WriteAddressSpaceJson(trace_, views, 10, out);
    RequireJson(out.text());
    StringOutput text;
    Page page(text, 80, /*use_colour=*/false);
    PrintAddressSpaces(trace_, views, 10, page);
    RequirePrintable(text.text());
  }

  std::string Exported(const ExportFormat& format, const Trace& trace, const Selection& selection,
                       const Profile& profile) const {
    StringOutput out;
    ExportProfile(format, {trace, selection, profile, Functions(trace)}, out);
    return out.Take();
  }

  void Export() {
    const std::vector<std::string> names = ExportFormatNames();
    const ExportFormat& format = FindExportFormat(names[random_() % names.size()]);
    const Metric metric = AnyMetric();
    if (format.write_profile == nullptr || (format.needs_times && metric.list_events == nullptr))
      return;
    const std::string file =
        Exported(format, trace_, selection_, BuildProfile(trace_, metric, selection_));
    if (format.is_browser_json) RequireJson(file);
    if (!format.is_binary) RequireUtf8(file);
  }

  std::string Folded(const Trace& trace, const Metric& metric) const {
    const Selection all(trace, {});
    return Exported(FindExportFormat("folded"), trace, all, BuildProfile(trace, metric, all));
  }

  void Totals() {
    const Profile profile = BuildProfile(trace_, AnyMetric(), selection_);
    const FlatProfile flat =
        BuildFlatProfile(trace_, profile, Functions(trace_), FlatOrder::kBySelf, SIZE_MAX);
    int64_t sum = 0;
    for (const FlatRow& row : flat.rows) {
      Require(row.self.value >= 0 && row.self.value <= row.total.value &&
                  row.total.value <= profile.total.value,
              "a function weighs no more than all, and no less than its own part");
      sum += row.self.value;
    }
    Require(sum == profile.total.value, "the functions' own weights add up to the total");
  }

  void Tables() {
    StringOutput out;
    WriteJsonl(TableSource(trace_, selection_), TraceIdOf(trace_), out);
    for (std::string_view lines = out.text(); !lines.empty();)
      RequireJson(std::string(TakeUntil(lines, '\n')));
  }

  void Save() {
    StringOutput file;
    tlode::WriteTlode(trace_, file);
    Trace saved;
    Progress unseen;
    tlode::ReadTlode({"saved", SourceOf(file.text())}, saved, unseen);
    AddDominatorStacks(saved);
    const Metric metric = AnyMetric();
    Require(Folded(saved, metric) == Folded(trace_, metric), "a saved trace has the same stacks");
  }

  void Reshape() {
    std::vector<std::string> notes;
    Trace part = Toss() ? Extract(trace_, selection_, {.scrub = Toss()}, notes)
                        : Compact(trace_, selection_);
    if (Toss()) InsertLabelFrames(DefaultLabelRules(), part);
    Trace joined;
    AppendRun(std::move(part), joined);
    AddDominatorStacks(joined);
    Examiner(std::move(joined), random_()).AskAny();
  }

  void Compare() {
    Comparer comparer(AnyMetric(), static_cast<Basis>(random_() % 4), DefaultLabelRules());
    for (const Side side : {kBefore, kAfter, kAfter}) comparer.AddRun(side, trace_, selection_);
    StringOutput out;
    WriteDiffJson(comparer.Finish(FlatOrder::kBySelf), {.has_noise = true}, out);
    RequireJson(out.text());
  }

  void View() {
    const viewer::PageServer::Answerer answer = viewer::AnswersAbout(trace_);
    const std::multimap<std::string, std::string> parameters = {
        {"metric", AnyMetric().name},
        {"buckets", "20"},
        {"threads", "0"},
        {"thread", "0"},
        {"markerThreads", "0"},
        {"curves", "0"},
        {"curve", "0"},
        {"space", "0"},
        {"assembly", random_() % 2 == 0 ? "1" : "0"},
        {"function", "0"}};
    for (const char* question : {"overview", "timeline", "changes", "rise", "markers", "space",
                                 "tree", "functions", "scripts", "function", "history", "objects",
                                 "digest", "chart", "call", "windows", "code"}) {
      StringOutput out;
      JsonWriter json(out);
      try {
        json.BeginObject();
        answer(question, viewer::Query(parameters), json);
        json.EndObject();
        json.Finish();
        RequireJson(out.text());
      } catch (const UsageError&) {
        // The trace has no such row.
      }
    }
  }

  Random random_;
  const Trace trace_;
  const Selection selection_;
};

}  // namespace

void ExamineTrace(Trace trace, std::string_view input) {
  for (const StringIndex text : IndexRange<StringIndex>(trace.strings.size()))
    RequireUtf8(trace.strings[text]);
  try {
    AssignBrowserRoles(trace);
    InsertSliceLabels(trace);
    AddDominatorStacks(trace);
    Examiner examiner(std::move(trace), ExtendCrc32(0, AsBytes(input)));
    examiner.AskAny();
    examiner.AskAny();
  } catch (const Error&) {
    // A question may be refused too, as when a total is too large to count.
  }
}

}  // namespace tracelode::fuzz
