#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/time.h"

namespace tracelode::speedometer {

// "Score", "Geomean", "Suite", "Suite/Step" or "Suite/Step/Sync".
struct PageMetric {
  std::string name;
  std::string unit;
  std::vector<double> values;  // One for each iteration.
};

// On the page's clock.
struct PageMeasure {
  std::string name;
  TimeRange time;
};

struct CycleResult {
  uint64_t number = 0;
  std::string benchmark;
  std::string version;
  std::string user_agent;
  std::string window;
  std::string shown_score;
  std::vector<PageMetric> metrics;
  std::optional<double> profiled_score;  // Of the trace, if the metrics are of another start.

  std::vector<std::string> command;
  std::vector<std::string> recorder_additions;
  uint64_t scored_intervals = 0;
  uint64_t missing_intervals = 0;  // Scored, but not in the trace.
  uint64_t inexact_intervals = 0;  // With an edge over 0.1 ms from the page's own.
  TimeNs clock_error = 0;          // That distance, at most.

  // Null if there is none.
  const PageMetric* Find(std::string_view name) const {
    for (const PageMetric& metric : metrics) {
      if (metric.name == name && !metric.values.empty()) return &metric;
    }
    return nullptr;
  }
};

constexpr std::string_view kScoreMetric = "Score";

}  // namespace tracelode::speedometer
