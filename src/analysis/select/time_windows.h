#pragma once

#include <vector>

#include "trace/model/time.h"

namespace tracelode {

// The union of some time ranges.
class TimeWindows {
 public:
  TimeWindows() = default;
  explicit TimeWindows(std::vector<TimeRange> ranges);

  bool Contains(TimeNs time) const {
    if (windows_.size() == 1) return windows_.front().Contains(time);
    const size_t window = FirstEndingAfter(time);
    return window < windows_.size() && windows_[window].begin <= time;
  }
  const std::vector<TimeRange>& ranges() const { return windows_; }
  // From the first covered moment to the end of the last window. Empty if there is none.
  TimeRange extent() const {
    if (windows_.empty()) return {kBeforeTrace, kBeforeTrace};
    return {windows_.front().begin, windows_.back().end};
  }

  // How much of `range`, which must have known ends, is covered.
  TimeNs Overlap(TimeRange range) const;
  // The covered parts themselves.
  std::vector<TimeRange> PartsOf(TimeRange range) const;

 private:
  size_t FirstEndingAfter(TimeNs time) const;

  std::vector<TimeRange> windows_;  // Sorted, and apart from one another.
  std::vector<uint64_t> length_before_;
};

}  // namespace tracelode
