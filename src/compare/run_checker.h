#pragma once

#include <optional>
#include <string>

#include "analysis/metrics/metric.h"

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
  template <typename Value>
  struct OfFirstRun {
    std::string run;
    Value value;
  };

  std::optional<std::string> DoubtAboutEnd(const std::string& run, CommandEnd end);
  std::optional<std::string> DoubtAboutIntervals(const std::string& run, const Trace& trace);

  const Metric& metric_;
  bool counts_scored_intervals_;
  std::optional<OfFirstRun<CommandEnd>> end_;
  std::optional<OfFirstRun<int64_t>> intervals_;
};

}  // namespace tracelode
