#pragma once

#include "analysis/metrics/metric.h"

namespace tracelode {

extern const Metric kHeapTotalMetric;
extern const Metric kHeapLiveMetric;
extern const Metric kHeapRetainedMetric;
extern const Metric kHeapPeakMetric;
extern const Metric kOlderFreesMetric;

}  // namespace tracelode
