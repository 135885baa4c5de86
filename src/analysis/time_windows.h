#pragma once

#include <vector>

#include "trace/time.h"

namespace tracelode {

// The union of some time ranges.
class TimeWindows {
 public:
  TimeWindows() = default;
  explicit TimeWindows(std::vector<TimeRange> ranges);

  bool empty() const { return windows_.empty(); }
  bool Contains(TimeNs time) const;
  // How much of `range`, which must have known ends, is covered.
  TimeNs Overlap(TimeRange range) const;

 private:
  size_t FirstEndingAfter(TimeNs time) const;

  std::vector<TimeRange> windows_;  // Sorted, and apart from one another.
  std::vector<uint64_t> length_before_;
};

}  // namespace tracelode
