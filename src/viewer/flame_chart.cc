#include "viewer/flame_chart.h"

#include <algorithm>
#include <map>

#include "analysis/metrics/activity.h"
#include "analysis/select/time_windows.h"
#include "base/error.h"
#include "viewer/marker_answers.h"

namespace tracelode::viewer {
namespace {

struct CallBox {
  FunctionIndex function;
  size_t depth = 0;
  TimeRange time;
  TimeNs sample_time = 0;  // Of one that is in it.
};

struct SliceBar {
  Slice longest;
  size_t count = 1;
};

size_t CommonDepth(FunctionPath a, FunctionPath b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

TimeNs DurationOf(const Slice& slice) {
  return slice.marker->time.end - slice.marker->time.begin;
}

std::string_view TrackOf(SliceCategory category) {
  if (category == SliceCategory::kNone) return "Markers";
  return NestsOnThread(category) ? "Engine" : NameOf(category);
}

// Puts intervals that come in the order of their beginning into the first lane that is free.
class LanePacker {
 public:
  uint32_t Place(TimeRange time) {
    constexpr size_t kMostLanes = 6;
    size_t lane = 0;
    while (lane < ends_.size() && lane + 1 < kMostLanes && ends_[lane] > time.begin) ++lane;
    ends_.resize(std::max(ends_.size(), lane + 1), kBeforeTrace);
    ends_[lane] = std::max(ends_[lane], time.end);
    return static_cast<uint32_t>(lane);
  }

 private:
  std::vector<TimeNs> ends_;
};

}  // namespace

void FlameChart::Write(const Query& query, FunctionView& view, JsonWriter& json) {
  const ThreadIndex thread(query.RequiredRow("thread", trace_.threads.size()));
  const Buckets buckets(query, trace_);
  buckets.WriteTime(json);
  json.Field("thread", thread);
  WriteCalls(RowsOf(thread), buckets, view, json);
  WriteSlices(thread, buckets, json);
}

void FlameChart::WriteCall(const Query& query, FunctionView& view, JsonWriter& json) {
  const ThreadRows& rows = RowsOf(ThreadIndex(query.RequiredRow("thread", trace_.threads.size())));
  const Column<uint32_t>& samples = rows.samples;
  const TimeNs time = query.Number("at", kBeforeTrace, kAfterTrace, 0);
  const auto depth = static_cast<size_t>(query.Number("depth", 0, INT32_MAX, 0));
  const auto is_earlier = [&](uint32_t row) { return trace_.samples.time[row] < time; };
  size_t first = std::partition_point(samples.begin(), samples.end(), is_earlier) - samples.begin();
  const auto path_at = [&](size_t position) {
    return view.paths().Of(trace_.samples.stack[samples[position]]);
  };
  if (first == samples.size() || depth >= path_at(first).size())
    throw UsageError("the thread has no such call");
  const auto goes_on_after = [&](size_t position) {
    return position + 1 < samples.size() &&
           TimeOf(rows, position).end == trace_.samples.time[samples[position + 1]] &&
           CommonDepth(path_at(position), path_at(position + 1)) > depth;
  };
  size_t last = first;
  while (first > 0 && goes_on_after(first - 1)) --first;
  while (goes_on_after(last)) ++last;
  json.Field("from", TimeOf(rows, first).begin);
  json.Field("to", TimeOf(rows, last).end);
}

const FlameChart::ThreadRows& FlameChart::RowsOf(ThreadIndex thread) {
  if (rows_.empty()) SortIntoThreads();
  if (rows_[thread].ends.empty()) FindEnds(thread);
  return rows_[thread];
}

void FlameChart::SortIntoThreads() {
  rows_.Resize(trace_.threads.size());
  for (uint32_t row = 0; row < trace_.samples.size(); ++row) {
    if (!trace_.samples.flags[row].is_idle)
      rows_[trace_.samples.thread[row]].samples.push_back(row);
  }
  std::map<std::pair<ThreadIndex, SliceCategory>, LanePacker> lanes;
  for (const Marker& marker : trace_.markers.rows) {
    if (NestsOnThread(marker.category)) continue;
    rows_[marker.thread].marks.push_back(
        {&marker, lanes[{marker.thread, marker.category}].Place(marker.time)});
  }
}

void FlameChart::FindEnds(ThreadIndex thread) {
  ThreadRows& rows = rows_[thread];
  const SampleTable& samples = trace_.samples;
  // A call goes on while its thread is preempted.
  std::vector<TimeRange> preemptions;
  for (size_t row = 0; row < trace_.waits.size(); ++row) {
    const Wait wait = trace_.waits[row];
    if (wait.thread == thread && wait.ready == wait.begin)
      preemptions.push_back({wait.begin, wait.end});
  }
  const TimeWindows preempted(std::move(preemptions));
  for (size_t position = 0; position < rows.samples.size(); ++position) {
    const TimeNs begin = samples.time[rows.samples[position]];
    const TimeNs period = ShownPeriod(samples.period_ns[rows.samples[position]]);
    rows.ends.push_back(begin + period);
    if (position + 1 == rows.samples.size()) break;
    // Timers are not exact.
    const TimeNs next = samples.time[rows.samples[position + 1]];
    if ((next - begin - preempted.Overlap({begin, next})) / 2 <= period) rows.ends.back() = next;
  }
}

void FlameChart::WriteCalls(const ThreadRows& rows, const Buckets& buckets, FunctionView& view,
                            JsonWriter& json) const {
  constexpr size_t kMostBoxes = 200'000;
  const Column<uint32_t>& samples = rows.samples;
  const auto first_that = [&](size_t from, const auto& is_past) -> size_t {
    return std::partition_point(samples.begin() + static_cast<ptrdiff_t>(from), samples.end(),
                                [&](uint32_t row) { return !is_past(trace_.samples.time[row]); }) -
           samples.begin();
  };
  const TimeRange shown = buckets.time();
  size_t position = first_that(0, [&](TimeNs time) { return time > shown.begin; });
  if (position > 0 && TimeOf(rows, position - 1).end > shown.begin) --position;
  const size_t end = first_that(position, [&](TimeNs time) { return time >= shown.end; });
  const TimeNs bucket_length = (shown.end - shown.begin) / static_cast<TimeNs>(buckets.size());

  std::vector<CallBox> boxes;
  std::vector<size_t> open;  // The boxes of the latest path.
  FunctionPath latest;
  size_t drawn_samples = 0;
  json.Field("sampleCount", end - position);
  while (position < end && boxes.size() < kMostBoxes) {
    const size_t bucket = buckets.At(trace_.samples.time[samples[position]]);
    const size_t next =
        std::min(first_that(position, [&](TimeNs time) { return buckets.At(time) > bucket; }), end);
    const uint32_t row = samples[(position + next) / 2];
    const FunctionPath path = view.paths().Of(trace_.samples.stack[row]);
    const TimeRange time = {TimeOf(rows, position).begin, TimeOf(rows, next - 1).end};
    const bool follows =
        !open.empty() && time.begin - boxes[open.front()].time.end <= bucket_length;
    open.resize(follows ? CommonDepth(latest, path) : 0);
    for (const size_t box : open) boxes[box].time.end = time.end;
    while (open.size() < path.size()) {
      boxes.push_back({path[open.size()], open.size(), time, trace_.samples.time[row]});
      open.push_back(boxes.size() - 1);
    }
    latest = path;
    position = next;
    ++drawn_samples;
  }
  json.Field("drawnCount", drawn_samples);
  json.Field("isCut", position < end);

  InternTable<Index<struct ChartNameTag>, FunctionIndex> names;
  json.Key("calls").BeginObject();
  json.List("name", boxes, [&](const CallBox& box) { return names.Intern(box.function); });
  json.List("depth", boxes, &CallBox::depth);
  json.List("from", boxes, [](const CallBox& box) { return box.time.begin; });
  json.List("to", boxes, [](const CallBox& box) { return box.time.end; });
  json.List("at", boxes, &CallBox::sample_time);
  json.EndObject();
  json.Objects("names", names, [&](FunctionIndex function) { view.WriteFields(function, json); });
}

void FlameChart::WriteSlices(ThreadIndex thread, const Buckets& buckets, JsonWriter& json) {
  constexpr uint32_t kDeepestLane = 7;
  if (!slices_) slices_.emplace(trace_);
  // Every lane of the thread is listed, so that none comes or goes while the user zooms.
  std::map<std::pair<std::string_view, uint32_t>, std::vector<SliceBar>> lanes;
  const auto add = [&](const Slice& slice) {
    const TimeRange time = slice.marker->time;
    std::vector<SliceBar>& lane =
        lanes[{TrackOf(slice.marker->category), std::min(slice.depth, kDeepestLane)}];
    if (time.end < buckets.time().begin || time.begin >= buckets.time().end) return;
    const bool is_thin = buckets.At(time.end) == buckets.At(time.begin);
    if (lane.empty() ||
        buckets.At(lane.back().longest.marker->time.begin) != buckets.At(time.begin))
      return lane.push_back({slice});
    SliceBar& bar = lane.back();
    ++bar.count;
    if (!is_thin || DurationOf(slice) > DurationOf(bar.longest)) bar.longest = slice;
  };
  for (const Slice& mark : RowsOf(thread).marks) add(mark);
  for (const Slice& slice : slices_->Of(thread)) {
    if (NestsOnThread(slice.marker->category)) add(slice);
  }
  json.Objects("lanes", lanes, [&](const auto& lane) {
    json.Field("track", lane.first.first);
    json.Objects("bars", lane.second, [&](const SliceBar& bar) {
      const Marker& marker = *bar.longest.marker;
      json.Field("name", trace_.strings[marker.name]);
      json.Field("category", NameOf(marker.category));
      json.Field("from", marker.time.begin);
      json.Field("to", marker.time.end);
      json.Field("count", bar.count);
      WriteMarkerFields(trace_, marker, json);
    });
  });
}

}  // namespace tracelode::viewer
