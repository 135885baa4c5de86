#include "analysis/metrics/metric.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "analysis/metrics/heap_metrics.h"
#include "base/error.h"

namespace tracelode {
namespace {

std::vector<Metric> StandardMetrics() {
  return {kCpuMetric,        kWaitMetric,        kWallMetric,
          kHeapTotalMetric,  kHeapLiveMetric,    kHeapRetainedMetric,
          kHeapPeakMetric,   kOlderFreesMetric,  kHeapGraphMetric,
          kVmReservedMetric, kVmCommittedMetric, StackEventMetric(std::string(kPageFaults))};
}

const Metric* FindByName(const std::vector<Metric>& metrics, std::string_view name) {
  const auto found = std::find_if(metrics.begin(), metrics.end(),
                                  [&](const Metric& metric) { return metric.name == name; });
  return found == metrics.end() ? nullptr : &*found;
}

// To find a metric's form for a trace can take a pass over its samples.
std::vector<Metric> UnformedMetricsOf(const Trace& trace) {
  std::vector<Metric> metrics = StandardMetrics();
  for (Metric& metric : metrics) metric = MetricIn(trace, metric);
  for (const StackEventType& type : trace.stack_event_types) {
    const std::string name(trace.strings[type.name]);
    if (FindByName(metrics, name) == nullptr) metrics.push_back(StackEventMetric(name));
  }
  return metrics;
}

std::vector<std::string> NamesOf(const std::vector<Metric>& metrics) {
  std::vector<std::string> names;
  names.reserve(metrics.size());
  for (const Metric& metric : metrics) names.push_back(metric.name);
  return names;
}

}  // namespace

std::vector<std::string> StandardMetricNames() {
  return NamesOf(StandardMetrics());
}

Metric MetricNamed(const std::string& name) {
  const std::vector<Metric> standard = StandardMetrics();
  const Metric* found = FindByName(standard, name);
  return found != nullptr ? *found : StackEventMetric(name);
}

Metric MetricIn(const Trace& trace, const Metric& metric) {
  const Metric own = StackEventMetric(metric.name);
  const bool hides_samples = metric.weighs_samples() && metric.is_recorded(trace);
  return own.is_recorded(trace) && !hides_samples ? own.For(trace) : metric;
}

std::vector<Metric> MetricsOf(const Trace& trace) {
  std::vector<Metric> metrics = UnformedMetricsOf(trace);
  for (Metric& metric : metrics) metric = metric.For(trace);
  return metrics;
}

Metric FindMetric(const Trace& trace, std::string_view name) {
  const std::vector<Metric> metrics = UnformedMetricsOf(trace);
  if (const Metric* found = FindByName(metrics, name)) return found->For(trace);
  if (const Metric known = StackEventMetric(std::string(name)); !known.record_flag.empty()) {
    throw Error(fmt::format(
        "the trace has no events for {}; on Windows, 'tracelode record {}' asks for them", name,
        known.record_flag));
  }
  throw UsageError(fmt::format("there is no metric '{}'; choose from {}", name,
                               fmt::join(NamesOf(metrics), ", ")));
}

Metric DefaultMetricOf(const Trace& trace) {
  if (kCpuMetric.is_recorded(trace)) return kCpuMetric;
  if (trace.stack_event_types.empty())
    return kHeapGraphMetric.is_recorded(trace) ? kHeapGraphMetric : kCpuMetric;
  return StackEventMetric(std::string(trace.strings[trace.stack_event_types.begin()->name]));
}

}  // namespace tracelode
