#pragma once

#include <optional>
#include <string>

#include "analysis/metric.h"

namespace tracelode {

// Finds the runs that hold only a part of their work, and so would pass for fast ones.
class RunChecker {
 public:
  RunChecker(const Metric& metric, bool counts_scored_intervals)
      : metric_(metric), counts_scored_intervals_(counts_scored_intervals) {}

  // A clause that names the run.
  std::optional<std::string> DoubtAbout(const std::string& run, const Trace& trace,
                                        const Selection& selection);

 private:
  const Metric& metric_;
  bool counts_scored_intervals_;
  std::string first_run_;
  int64_t first_intervals_ = 0;
};

}  // namespace tracelode
