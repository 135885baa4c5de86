#include "analysis/select/time_windows.h"

#include <algorithm>

namespace tracelode {
namespace {

// Unsigned, because a window can reach from before the trace to after it.
uint64_t Length(TimeRange range) {
  return range.empty() ? 0 : static_cast<uint64_t>(range.end) - static_cast<uint64_t>(range.begin);
}

}  // namespace

TimeWindows::TimeWindows(std::vector<TimeRange> ranges) {
  std::sort(ranges.begin(), ranges.end(),
            [](const TimeRange& a, const TimeRange& b) { return a.begin < b.begin; });
  for (const TimeRange& range : ranges) {
    if (range.empty()) continue;
    if (!windows_.empty() && range.begin <= windows_.back().end) {
      windows_.back().end = std::max(windows_.back().end, range.end);
    } else {
      length_before_.push_back(windows_.empty() ? 0
                                                : length_before_.back() + Length(windows_.back()));
      windows_.push_back(range);
    }
  }
}

TimeNs TimeWindows::Overlap(TimeRange range) const {
  if (range.empty() || windows_.empty()) return 0;
  const auto covered_before = [&](TimeNs time) {
    const size_t window = std::min(FirstEndingAfter(time), windows_.size() - 1);
    return length_before_[window] + Length(windows_[window].Intersect({kBeforeTrace, time}));
  };
  return static_cast<TimeNs>(covered_before(range.end) - covered_before(range.begin));
}

std::vector<TimeRange> TimeWindows::PartsOf(TimeRange range) const {
  std::vector<TimeRange> parts;
  for (size_t i = FirstEndingAfter(range.begin);
       i < windows_.size() && windows_[i].begin < range.end; ++i) {
    parts.push_back(windows_[i].Intersect(range));
  }
  return parts;
}

size_t TimeWindows::FirstEndingAfter(TimeNs time) const {
  return std::partition_point(windows_.begin(), windows_.end(),
                              [&](const TimeRange& window) { return window.end <= time; }) -
         windows_.begin();
}

}  // namespace tracelode
