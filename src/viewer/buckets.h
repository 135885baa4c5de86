#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "base/json/json_writer.h"
#include "trace/model/trace.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// The drawn part of the time line, cut into equal pieces of about a pixel.
class Buckets {
 public:
  Buckets(const Query& query, const Trace& trace)
      : time_(query.Time(trace.Extent())),
        count_(static_cast<size_t>(query.Number("buckets", 1, kMost, 1000))),
        per_nanosecond_(static_cast<double>(count_) /
                        static_cast<double>(time_.end - time_.begin)) {}

  TimeRange time() const { return time_; }
  size_t size() const { return count_; }

  // The page may have zoomed on by the time that an answer arrives.
  void WriteTime(JsonWriter& json) const {
    json.Field("from", time_.begin);
    json.Field("to", time_.end);
  }

  // The first or the last for a time outside.
  size_t At(TimeNs time) const {
    return std::min(static_cast<size_t>(PositionOf(time)), count_ - 1);
  }

  // Adds to each bucket the share of it that `range` covers.
  void Cover(TimeRange range, std::span<float> shares) const {
    const double end = PositionOf(range.end);
    double position = PositionOf(range.begin);
    for (auto bucket = static_cast<size_t>(position); position < end && bucket < count_; ++bucket) {
      const double next = std::min(static_cast<double>(bucket + 1), end);
      shares[bucket] += static_cast<float>(next - position);
      position = next;
    }
  }

 private:
  static constexpr int64_t kMost = 8192;

  double PositionOf(TimeNs time) const {
    return static_cast<double>(std::clamp(time, time_.begin, time_.end) - time_.begin) *
           per_nanosecond_;
  }

  TimeRange time_;
  size_t count_;
  double per_nanosecond_;
};

// Anything at all is at least 1, so that a lone sample stays visible.
inline int64_t Percent(float share) {
  return share <= 0 ? 0 : std::max<int64_t>(std::llround(100 * share), 1);
}

}  // namespace tracelode::viewer
