#include "viewer/marker_answers.h"

#include <fmt/core.h>

#include <array>

#include "analysis/summary.h"
#include "base/containers/search.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "trace/engines/slices.h"

namespace tracelode::viewer {
namespace {

// The program's own markers come first, and under them the engine's outermost slices.
constexpr size_t kMarkerLanes = 4;
constexpr uint8_t kNoLane = UINT8_MAX;

struct MarkerBar {
  const Marker* longest = nullptr;
  size_t lane = 0;
  size_t count = 1;
};

TimeNs LengthOf(const Marker& marker) {
  return marker.time.end - marker.time.begin;
}

}  // namespace

MarkerAnswers::MarkerAnswers(const Trace& trace)
    : trace_(trace), lane_counts_(trace.threads.size()) {
  std::array<TimeNs, kMarkerLanes> all_free{};
  all_free.fill(kBeforeTrace);
  Table<ThreadIndex, std::array<TimeNs, kMarkerLanes>> busy_until(trace.threads.size(), all_free);
  for (const Marker& marker : trace.markers.rows) {
    if (marker.category != SliceCategory::kNone) {
      lanes_.push_back(kNoLane);
      continue;
    }
    std::array<TimeNs, kMarkerLanes>& ends = busy_until[marker.thread];
    size_t lane = 0;
    while (lane + 1 < kMarkerLanes && ends[lane] > marker.time.begin) ++lane;
    ends[lane] = marker.time.end;
    lanes_.push_back(static_cast<uint8_t>(lane));
    lane_counts_[marker.thread] = std::max(lane_counts_[marker.thread], lane + 1);
  }

  const Slices slices(trace);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    const size_t lane = lane_counts_[thread];
    for (const auto& [marker, depth] : slices.Of(thread)) {
      if (!NestsOnThread(marker->category) || depth > 0) continue;
      lanes_[marker - trace.markers.rows.data()] = static_cast<uint8_t>(lane);
      lane_counts_[thread] = std::max(lane_counts_[thread], lane + 1);
    }
  }
}

void MarkerAnswers::WriteTracks(const Query& query, const Buckets& buckets,
                                JsonWriter& json) const {
  const auto threads = query.Rows<ThreadIndex>("markerThreads", trace_.threads.size());
  Table<ThreadIndex, std::vector<std::vector<MarkerBar>>> bars(trace_.threads.size());
  for (const ThreadIndex thread : threads) bars[thread].resize(lane_counts_[thread]);
  for (size_t row = 0; row < lanes_.size() && !threads.empty(); ++row) {
    const Marker& marker = trace_.markers.rows[row];
    if (marker.time.begin >= buckets.time().end) break;
    if (lanes_[row] == kNoLane || bars[marker.thread].empty() ||
        marker.time.end < buckets.time().begin)
      continue;
    std::vector<MarkerBar>& lane = bars[marker.thread][lanes_[row]];
    if (lane.empty() ||
        buckets.At(lane.back().longest->time.begin) != buckets.At(marker.time.begin)) {
      lane.push_back({&marker, lanes_[row]});
      continue;
    }
    MarkerBar& bar = lane.back();
    ++bar.count;
    if (LengthOf(marker) > LengthOf(*bar.longest)) bar.longest = &marker;
  }

  json.Objects("markers", threads, [&](ThreadIndex thread) {
    std::vector<MarkerBar> all;
    for (const auto& lane : bars[thread]) all.insert(all.end(), lane.begin(), lane.end());
    json.Field("id", thread);
    json.Objects("bars", all, [&](const MarkerBar& bar) {
      json.Field("name", trace_.strings[bar.longest->name]);
      json.Field("from", bar.longest->time.begin);
      json.Field("to", bar.longest->time.end);
      json.Field("lane", bar.lane);
      json.Field("count", bar.count);
    });
  });
}

void MarkerAnswers::WriteList(const Query& query, JsonWriter& json) const {
  constexpr int64_t kMostRows = 100'000;
  const auto limit = static_cast<size_t>(query.Number("limit", 1, kMostRows, 200));
  const Summary summary = Summarise(trace_, Selection(trace_, query.Request(trace_)));
  const std::string search = LowerCase(query.Text("search"));
  std::vector<MarkerSummary> names;
  HashSet<std::pair<StringIndex, StringIndex>> wanted;
  uint64_t count = 0;
  for (const MarkerSummary& name : summary.marker_names) {
    const std::string text =
        fmt::format("{}/{}", trace_.strings[name.provider], trace_.strings[name.name]);
    if (LowerCase(text).find(search) == std::string::npos) continue;
    wanted.insert({name.provider, name.name});
    count += name.count;
    if (names.size() < limit) names.push_back(name);
  }
  std::vector<const Marker*> markers;
  for (const Marker* marker : summary.markers) {
    if (wanted.contains({marker->provider, marker->name})) markers.push_back(marker);
  }
  if (query.Text("sort") == "length")
    SortBy(markers, [](const Marker* marker) { return -LengthOf(*marker); });
  markers.resize(std::min(markers.size(), limit));

  json.Field("count", count);
  json.Field("nameCount", wanted.size());
  json.Objects("names", names, [&](const MarkerSummary& name) {
    json.Field("provider", trace_.strings[name.provider]);
    json.Field("name", trace_.strings[name.name]);
    json.Field("count", name.count);
    json.Field("intervals", name.intervals);
    json.Field("duration", name.duration);
  });
  json.Objects("markers", markers, [&](const Marker* marker) { WriteMarker(*marker, json); });
}

void MarkerAnswers::WriteMarker(const Marker& marker, JsonWriter& json) const {
  json.Field("name", trace_.strings[marker.name]);
  json.Field("from", marker.time.begin);
  json.Field("to", marker.time.end);
  json.Field("thread", trace_.ThreadLabel(marker.thread));
  json.Field("stack", marker.stack);
  json.Field("process", trace_.threads[marker.thread].process);
  WriteMarkerFields(trace_, marker, json);
}

void WriteMarkerFields(const Trace& trace, const Marker& marker, JsonWriter& json) {
  json.List("fields", trace.markers.FieldsOf(marker), [&](const MarkerField& field) {
    std::string text;
    VisitValue(field, trace.strings,
               [&](auto value) { text = fmt::format("{}={}", trace.strings[field.key], value); });
    return text;
  });
}

}  // namespace tracelode::viewer
