#pragma once

#include "analysis/metrics/metric.h"

namespace tracelode {

extern const Metric kHeapTotalMetric;
extern const Metric kHeapLiveMetric;
extern const Metric kHeapRetainedMetric;
extern const Metric kHeapPeakMetric;
extern const Metric kOlderFreesMetric;

inline bool IsHeapMetric(const Metric& metric) {
  return metric.name.starts_with("heap-");
}

}  // namespace tracelode
