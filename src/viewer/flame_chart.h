#pragma once

#include <cstdint>
#include <optional>

#include "base/json/json_writer.h"
#include "trace/engines/slices.h"
#include "viewer/buckets.h"
#include "viewer/function_view.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// One thread's stacks in time order, and its slices and markers. Each method writes the fields of
// one object.
class FlameChart {
 public:
  explicit FlameChart(const Trace& trace) : trace_(trace) {}

  // For "thread". A bucket with several samples is drawn as one of them.
  void Write(const Query& query, FunctionView& view, JsonWriter& json);
  // The whole time of the call at "depth" in the sample at "at", whatever is drawn of it.
  void WriteCall(const Query& query, FunctionView& view, JsonWriter& json);

 private:
  struct ThreadRows {
    Column<uint32_t> samples;
    Column<TimeNs> ends;       // Of each sample: the next one, unless the thread slept in between.
    std::vector<Slice> marks;  // The program's own markers, each with its lane.
  };

  const ThreadRows& RowsOf(ThreadIndex thread);
  void SortIntoThreads();
  void FindEnds(ThreadIndex thread);
  TimeRange TimeOf(const ThreadRows& rows, size_t position) const {
    return {trace_.samples.time[rows.samples[position]], rows.ends[position]};
  }
  void WriteCalls(const ThreadRows& rows, const Buckets& buckets, FunctionView& view,
                  JsonWriter& json) const;
  void WriteSlices(ThreadIndex thread, const Buckets& buckets, JsonWriter& json);

  const Trace& trace_;
  std::optional<Slices> slices_;
  Table<ThreadIndex, ThreadRows> rows_;
};

}  // namespace tracelode::viewer
