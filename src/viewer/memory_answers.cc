#include "viewer/memory_answers.h"

#include "analysis/memory/counter_curves.h"
#include "base/containers/search.h"

namespace tracelode::viewer {
namespace {

using CurveIndex = Index<struct CurveTag>;

// The last point before `time`, or null.
const CounterPoint* PointBefore(const MemoryCurve& curve, TimeNs time) {
  return LastAtOrBefore(curve.points, time - 1, &CounterPoint::time);
}

// Those inside the range, after the one that holds at its start.
std::span<const CounterPoint> PointsFor(const MemoryCurve& curve, TimeRange time) {
  const CounterPoint* first = PointBefore(curve, time.begin);
  const CounterPoint* last = PointBefore(curve, time.end);
  if (last == nullptr) return {};
  return {first == nullptr ? curve.points.data() : first, last + 1};
}

// A counter and the snapshots of a heap are read at different moments, so a rise of the one may
// show in the other a step sooner or later. Returns `time` with such steps of at least `bytes`.
TimeRange SnapshotsAround(const MemoryCurve& heap, TimeRange time, int64_t bytes) {
  const std::span<const CounterPoint> points = heap.points;
  const auto position_of = [&](TimeNs moment) -> size_t {
    const CounterPoint* before = PointBefore(heap, moment + 1);
    return before == nullptr ? 0 : before - points.data() + 1;
  };
  const size_t first = std::max<size_t>(position_of(time.begin), 1) - 1;
  const size_t end = std::min(position_of(time.end) + 2, points.size());
  for (size_t step = first; step < end; ++step) {
    const CounterPoint before = step == 0 ? CounterPoint() : points[step - 1];
    if (points[step].value - before.value >= bytes) time.Widen({before.time, points[step].time});
  }
  return time;
}

}  // namespace

MemoryAnswers::MemoryAnswers(const Trace& trace)
    : trace_(trace), curves_(SelectedMemoryCurves(trace, Selection(trace, {}))) {}

void MemoryAnswers::WriteTracks(const Query& query, const Buckets& buckets,
                                JsonWriter& json) const {
  json.Objects("curves", query.Rows<CurveIndex>("curves", curves_.size()), [&](CurveIndex curve) {
    json.Field("id", curve);
    WriteTrack(curves_[curve.value()], buckets, json);
  });
}

void MemoryAnswers::WriteTrack(const MemoryCurve& curve, const Buckets& buckets,
                               JsonWriter& json) const {
  const TimeNs end =
      std::max(trace_.processes[curve.process].lifetime.end, curve.points.back().time);
  std::vector<std::optional<int64_t>> lows(buckets.size());
  std::vector<std::optional<int64_t>> highs(buckets.size());
  std::vector<size_t> snapshots;
  const std::span<const CounterPoint> points = PointsFor(curve, buckets.time());
  for (size_t i = 0; i < points.size() && end >= buckets.time().begin; ++i) {
    const auto [time, value, counter] = points[i];
    const size_t first = buckets.At(time);
    const size_t last = buckets.At(i + 1 < points.size() ? points[i + 1].time : end);
    for (size_t bucket = first; bucket <= last; ++bucket) {
      lows[bucket] = std::min(lows[bucket].value_or(value), value);
      highs[bucket] = std::max(highs[bucket].value_or(value), value);
    }
    const bool is_new = snapshots.empty() || snapshots.back() != first;
    if (curve.heap.valid() && time >= buckets.time().begin && is_new) snapshots.push_back(first);
  }
  json.List("low", lows);
  json.List("high", highs);
  json.List("snapshots", snapshots);
}

void MemoryAnswers::WriteChanges(const Query& query, JsonWriter& json) const {
  const Selection selection(trace_, query.Request(trace_));
  const TimeRange time = query.Time(trace_.Extent());
  json.Key("changes").BeginArray();
  for (const MemoryCurve& curve : curves_) {
    if (!selection.Meets(curve.process)) continue;
    const std::span<const CounterPoint> points = PointsFor(curve, time);
    const CounterPoint* next = points.empty() ? curve.points.data() : points.data() + points.size();
    const bool has_next = next != curve.points.data() + curve.points.size();
    // A heap's first snapshot is all growth, as in heap-retained. A counter's first reading is
    // none.
    const bool starts_empty = curve.heap.valid() && PointBefore(curve, time.begin) == nullptr;
    json.BeginObject();
    json.Field("id", &curve - curves_.data());
    json.Field("bytes", points.empty()
                            ? 0.0
                            : static_cast<double>(points.back().value) -
                                  static_cast<double>(starts_empty ? 0 : points.front().value));
    if (curve.heap.valid() && has_next) {
      json.Field("nextSnapshot", next->time);
      json.Field("nextBytes", next->value - (points.empty() ? 0 : points.back().value));
    }
    json.EndObject();
  }
  json.EndArray();
}

void MemoryAnswers::WriteSteepestRise(const Query& query, JsonWriter& json) const {
  const MemoryCurve& curve = curves_[query.RequiredRow("curve", curves_.size())];
  const TimeRange time = query.Time(trace_.Extent());
  const std::span<const CounterPoint> known = PointsFor(curve, time);
  std::vector<CounterPoint> points(known.begin(), known.end());
  if (curve.heap.valid() && PointBefore(curve, time.begin) == nullptr)
    points.insert(points.begin(), {.time = time.begin});  // Its first snapshot is all growth.
  CounterGrowth rise = SteepestRise(points, TimeWindows({time}));
  if (rise.bytes == 0) return;
  const TimeRange own_time = rise.time;
  for (const MemoryCurve& heap : curves_) {
    if (!curve.heap.valid() && heap.heap.valid() && heap.process == curve.process)
      rise.time.Widen(SnapshotsAround(heap, own_time, rise.bytes / 10));
  }
  // What a point adds came after the point before it, and by its own time.
  json.Field("from", rise.time.begin + 1);
  json.Field("to", rise.time.end + 1);
}

}  // namespace tracelode::viewer
