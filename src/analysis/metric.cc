#include "analysis/metric.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "analysis/heap_metrics.h"
#include "base/error.h"

namespace tracelode {

std::string_view NameOf(Unit unit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"samples", "ns", "bytes", "blocks", "ranges"});
  return kNames[static_cast<size_t>(unit)];
}

std::span<const Metric* const> AllMetrics() {
  static constexpr std::array kMetrics = {
      &kCpuMetric,        &kWaitMetric,         &kHeapTotalMetric,
      &kHeapLiveMetric,   &kHeapRetainedMetric, &kHeapPeakMetric,
      &kOlderFreesMetric, &kVmReservedMetric,   &kVmCommittedMetric};
  return kMetrics;
}

const Metric& FindMetric(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Metric* metric : AllMetrics()) {
    if (metric->name == name) return *metric;
    names.push_back(metric->name);
  }
  throw UsageError(
      fmt::format("there is no metric '{}'; choose from {}", name, fmt::join(names, ", ")));
}

}  // namespace tracelode
