#include "analysis/metrics/metric.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "analysis/metrics/heap_metrics.h"
#include "base/error.h"

namespace tracelode {

std::string_view NameOf(Unit unit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"samples", "ns", "bytes", "blocks", "ranges"});
  return kNames[static_cast<size_t>(unit)];
}

std::span<const Metric* const> AllMetrics() {
  static constexpr std::array kMetrics = {
      &kCpuMetric,        &kWaitMetric,         &kWallMetric,     &kHeapTotalMetric,
      &kHeapLiveMetric,   &kHeapRetainedMetric, &kHeapPeakMetric, &kOlderFreesMetric,
      &kVmReservedMetric, &kVmCommittedMetric};
  return kMetrics;
}

std::vector<std::string> MetricNames() {
  std::vector<std::string> names;
  for (const Metric* metric : AllMetrics()) names.emplace_back(metric->name);
  return names;
}

const Metric& FindMetric(std::string_view name) {
  for (const Metric* metric : AllMetrics()) {
    if (metric->name == name) return *metric;
  }
  throw UsageError(
      fmt::format("there is no metric '{}'; choose from {}", name, fmt::join(MetricNames(), ", ")));
}

}  // namespace tracelode
