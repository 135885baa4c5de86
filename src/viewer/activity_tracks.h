#pragma once

#include "analysis/metrics/activity.h"
#include "base/containers/column.h"
#include "base/json/json_writer.h"
#include "viewer/buckets.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// What threads and whole processes did in each bucket.
class ActivityTracks {
 public:
  explicit ActivityTracks(const Trace& trace);

  // The keys "threads" and "processes", for the rows that the query lists under those.
  void Write(const Query& query, const Buckets& buckets, JsonWriter& json) const;

 private:
  const Trace& trace_;
  Column<Activity> of_sample_;  // Looking each up would miss the cache twice.
  TimeNs longest_period_ = 0;
};

}  // namespace tracelode::viewer
