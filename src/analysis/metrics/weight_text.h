#pragma once

#include <cstdint>
#include <string>

#include "analysis/metrics/metric.h"

namespace tracelode {

// "6,320", "1.50 s" or "4.7 MiB"
std::string FormatAmount(int64_t amount, Unit unit);

// "6,320 samples (6.32 s)", or "1.50 s (1.40 s blocked, 100.0 ms runnable)"
std::string DescribeTotal(const Metric& metric, Weight total);

}  // namespace tracelode
