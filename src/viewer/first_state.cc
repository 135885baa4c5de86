#include "viewer/first_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text/url.h"
#include "trace/engines/process_roles.h"
#include "viewer/query.h"

namespace tracelode::viewer {
namespace {

// One with a site comes before the browser's own pages. None if no page has a selected sample.
ThreadIndex BusiestPageThread(const Trace& trace, const Selection& selection) {
  Table<ThreadIndex, uint64_t> samples(trace.threads.size());
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const ThreadIndex thread = trace.samples.thread[row];
    if (selection.Contains(thread, trace.samples.time[row])) ++samples[thread];
  }
  ThreadIndex busiest;
  std::pair<bool, uint64_t> best;
  for (const ThreadIndex thread : trace.threads.indexes()) {
    const Process& process = trace.processes[trace.threads[thread].process];
    const std::pair rank(process.site.valid(), samples[thread]);
    if (samples[thread] == 0 || trace.strings[process.role] != kRendererRole ||
        !IsBrowserMainThread(trace, thread) || rank <= best)
      continue;
    best = rank;
    busiest = thread;
  }
  return busiest;
}

}  // namespace

std::string FirstState(const Trace& trace, const Selection& selection, const Metric* metric) {
  const std::vector<Metric> metrics = MetricsOf(trace);
  for (const Metric& other : metrics) {
    if (metric == nullptr && other.is_recorded(trace)) metric = &other;
  }
  std::vector<std::string> parts = {ParametersOf(trace, selection)};
  if (metric != nullptr && metric->name != kCpuMetric.name)
    parts.push_back("metric=" + PercentEncode(metric->name));
  if (metric != nullptr && metric->data == MetricData::kHeapGraphs)
    parts.emplace_back("tab=objects");

  if (HasBrowser(trace)) {
    parts.emplace_back("frames=merged");
    const bool is_free =
        !selection.request().NamesThreads() && selection.request().processes.empty();
    const ThreadIndex page = is_free && metric != nullptr && metric->weighs_samples()
                                 ? BusiestPageThread(trace, selection)
                                 : ThreadIndex();
    if (page.valid()) parts.push_back(fmt::format("threads={}", page.value()));
  }
  std::erase(parts, "");
  return parts.empty() ? "" : fmt::format("#{}", fmt::join(parts, "&"));
}

}  // namespace tracelode::viewer
