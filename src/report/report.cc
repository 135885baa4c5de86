#include "report/report.h"

#include "report/counter_report.h"
#include "report/report_json.h"
#include "report/report_text.h"

namespace tracelode {
namespace {

CallTree BuildTree(const Trace& trace, const Profile& profile, const Functions& functions,
                   const ReportRequest& request) {
  if (request.view == ReportView::kTree) {
    return BuildTopDownTree(trace, profile, functions, request.min_share);
  }
  if (request.view == ReportView::kInverted) {
    return BuildInvertedTree(trace, profile, functions, request.min_share);
  }
  return BuildCallerTree(trace, profile, functions, request.function, request.min_share);
}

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
    report.growth = FindGreatestGrowth(trace, selection, report.curves, request.counter);
    return request.as_json ? WriteCounterJson(trace, functions, report, out)
                           : PrintCounterReport(trace, functions, report, page);
  }

  const Profile profile = BuildProfile(trace, request.metric, selection);
  if (request.view == ReportView::kFlat) {
    const FlatProfile flat =
        BuildFlatProfile(trace, profile, functions, request.order, request.limit);
    return request.as_json ? WriteFlatJson(trace, profile, flat, out)
                           : PrintFlatReport(profile, flat, page);
  }

  const CallTree tree = BuildTree(trace, profile, functions, request);
  return request.as_json ? WriteTreeJson(trace, profile, functions, tree, request.view, out)
                         : PrintTreeReport(trace, profile, functions, tree, request.view, page);
}

}  // namespace tracelode
